"""Rules that find the cause of a failure, or a failure that is still to come."""
