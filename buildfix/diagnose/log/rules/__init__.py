"""The rules that recognise a message in a log, by the tool that prints it or by its kind."""
