"""Failures that ngstore expects. Each message names the cause and, where there is one, the cure."""


class NgstoreError(Exception):
    """Base of every expected failure. The command line prints these without a traceback."""


class InputError(NgstoreError):
    """A file, a row or an argument cannot be used."""


class SpecError(NgstoreError):
    """A model spec names an unknown plugin or option, or gives a value that does not fit."""


class PluginError(NgstoreError):
    """A plugin cannot be loaded, or broke its contract."""


class StoreError(NgstoreError):
    """The database cannot be reached, is not a usable store, or refused the work."""


class NoStoreError(StoreError):
    """Nothing has been trained at this place yet."""


class ConfirmationError(NgstoreError):
    """A change looks like a mistake, and waits for a yes."""
