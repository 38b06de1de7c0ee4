"""The command line: it parses, calls `ngstore.Store`, and prints."""
