"""The methods that are built on Aleph's covering algorithm."""
