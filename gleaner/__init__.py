"""Fast inductive logic programming for skewed relational data."""
