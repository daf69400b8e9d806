"""A model of tables as one SQL query, which gives the scores of `predict` with neither Gleaner nor Prolog.

`tables.py` reads the cells, `aggregates.py` and `clauses.py` make columns about each example, `scorers.py` combines
those, and `query.py` puts it all together.
"""
