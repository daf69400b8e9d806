"""The fast prover: integer tables and compiled kernels."""
