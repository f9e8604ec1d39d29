"""Facts in, flags out. Every flag is decided here, once."""
