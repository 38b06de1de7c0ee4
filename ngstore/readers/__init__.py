"""Turns files, databases and Python objects into cleaned documents.

`inputs.Input` is the entry point. It reads paths with `files.Reader`, which gets each file's rows from a
reader plugin, and Python values with `objects`. In both cases, `columns` decides what each column holds, and
`conversion` makes a document of each row.
"""
