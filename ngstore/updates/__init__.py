"""Everything that changes a store.

An update stages its input, makes a plan, passes the guard, and then writes the documents, the counts and the
journal in one transaction. Start reading at `train.py` and `apply.py`.
"""
