"""Bottom clauses, and searches of their subsets."""
