"""Text categorisation from n-gram profiles kept in SQLite or Postgres."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ngstore.documents import Document
    from ngstore.errors import NgstoreError
    from ngstore.facade import Store
    from ngstore.models.catalogue import plugins
    from ngstore.models.registry import register
    from ngstore.readers.files import Reader
    from ngstore.readers.options import ReadOptions

__all__ = ["Document", "NgstoreError", "ReadOptions", "Reader", "Store", "plugins", "register"]

# Imported on first use, so that `ngstore --help` loads neither numpy nor SQLAlchemy.
_HOMES = {
    "Document": "documents",
    "NgstoreError": "errors",
    "ReadOptions": "readers.options",
    "Reader": "readers.files",
    "Store": "facade",
    "plugins": "models.catalogue",
    "register": "models.registry",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ngstore' has no attribute '{name}'")
    return getattr(import_module(f"ngstore.{_HOMES[name]}"), name)
