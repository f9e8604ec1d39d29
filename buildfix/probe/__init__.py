"""Finding out what is installed."""
