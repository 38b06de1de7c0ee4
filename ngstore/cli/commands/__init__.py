"""A module for each command. The last line of a command's docstring is the example in its help."""
