"""One file for each kind of source. Each gives raw tables, and `opening.py` chooses among them."""
