"""Mines parts, the short connected pieces of a body, and boosts trees over them.

`mining.py` finds parts, with `refinement.py` and `tally.py`. `descent.py` boosts the trees that `trees.py` grows.

As in the textbooks, each example has a *gradient* and a *hessian*: the first two derivatives of the loss by its score.
Here the gradient's sign is turned, so that it is positive where the score should rise.
"""
