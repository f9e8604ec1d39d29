"""Whether a built file will load and work here, told without running it."""
