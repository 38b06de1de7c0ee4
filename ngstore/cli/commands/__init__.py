"""The commands, with a module for each. The last line of a command's docstring is the example in its help."""
