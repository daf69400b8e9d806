"""Parts: short, connected pieces of a body. Boosting and forests build their clauses from them."""
