"""Infers what no statement says of a schema. It is right, or it asks."""
