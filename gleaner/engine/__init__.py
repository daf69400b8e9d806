"""The fast prover: integer tables and compiled kernels. Start reading at `engine`.

1. A background is indexed once: `calls`, `joins`, `tables`, `index` and `indexed_background`.
2. A clause is encoded (`encoding`), and split into parts whose literals are put in order (`plan`).
3. `cover` proves it a part at a time, by `batch_prover` or `backtracking_prover`, and keeps results in `part_cache`.
4. Calls of rules go to Prolog through `rule_calls`, `memo` and `rule_answers`.

`extensions` scores many refinements of one clause in a single pass, and `bulk` proves many short parts by joins.
"""
