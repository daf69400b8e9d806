"""What is saved: clauses, and a rule that combines them."""
