"""Finding clauses, in two ways.

`bottom.py` builds a seed's bottom clause, and `search.py` searches its subsets. Read `walk.py` first to see how.
`parts/` needs no seed: it mines short parts by joining tables, and grows trees over them for boosting.

A learner is given a `Problem`, and does its work in `Job`s.
"""
