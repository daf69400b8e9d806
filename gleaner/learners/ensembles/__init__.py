"""The methods that combine the models of other methods."""
