"""A model of tables as one SQL query, which gives the scores of `predict` with neither Gleaner nor Prolog.

`tables.py` reads the cells, `clauses.py` makes columns about each example, `scorers.py` combines
those, and `query.py` puts it all together.
"""
