"""SWI-Prolog: reads tasks, answers rules, and is the reference prover."""
