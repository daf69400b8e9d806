"""The methods that learn from unlabelled examples too."""
