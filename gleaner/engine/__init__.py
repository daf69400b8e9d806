"""The fast prover: integer tables and compiled kernels.

Start at `engine`. A background is indexed once (`calls`, `joins`, `tables`, `index`, `indexed_background`). A clause is
then encoded (`encoding`), split into parts and ordered (`plan`), and proved a part at a time (`cover`) by `batch_prover`
or `backtracking_prover`. Calls of rules go to Prolog through `rule_calls`, `memo` and `rule_answers`. `extensions` scores
many refinements of one clause in a single pass, and `bulk` proves many short parts by joins.
"""
