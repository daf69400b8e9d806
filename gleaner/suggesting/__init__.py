"""Links that seem to be missing, and recorded ones that look wrong."""
