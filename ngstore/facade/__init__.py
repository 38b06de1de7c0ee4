"""`ngstore.Store`, in three parts: changing a store, asking it, and experimenting on it."""

from ngstore.facade.changing import Changing
from ngstore.facade.experimenting import Experimenting


class Store(Changing, Experimenting):
    """One labelling task in SQLite or Postgres. Everything that the command line does is a method here.

    It is safe to share between threads. Nothing is opened until a method needs it, and only `train`
    creates a store.
    """
