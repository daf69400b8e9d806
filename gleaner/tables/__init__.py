"""Tables as people have them, from any source, with each cell read as a word, a number or a date."""
