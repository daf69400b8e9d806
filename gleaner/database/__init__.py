"""Tables, from files, databases and frames, as facts and examples."""
