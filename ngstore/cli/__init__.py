"""The command line, which parses arguments, calls `ngstore.Store` and prints the results."""
