"""The methods that add up many weak clauses, or trees of them."""
