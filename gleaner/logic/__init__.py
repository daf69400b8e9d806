"""Terms, clauses and modes."""
