"""Learns the clauses of one relation of a whole knowledge graph, so that the right answer of a query ranks first.

`stages.py` has the steps. Each stage asks about known links, with each link hidden from its own query. It adds the
chains and traits that best explain the errors, and then fits all the weights against the wrong answers that score best.
"""
