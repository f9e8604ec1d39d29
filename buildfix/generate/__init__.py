"""Writing build files into an op's repository."""
