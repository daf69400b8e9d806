"""Small example tasks."""
