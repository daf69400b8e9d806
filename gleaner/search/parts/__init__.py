"""Mines parts, the short connected pieces of a body, and grows trees over them."""
