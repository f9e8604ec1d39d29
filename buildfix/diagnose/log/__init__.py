"""The cause behind the messages in a log."""
