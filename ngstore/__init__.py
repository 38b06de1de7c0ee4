"""Text categorisation from n-gram profiles kept in SQLite or Postgres."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ngstore.core.documents import Document as Document
    from ngstore.errors import NgstoreError as NgstoreError
    from ngstore.model_file import ModelFile as ModelFile
    from ngstore.model_file import load as load
    from ngstore.models.catalogue import plugins as plugins
    from ngstore.readers.files import Reader as Reader
    from ngstore.readers.options import ReadOptions as ReadOptions
    from ngstore.results import *  # noqa: F403
    from ngstore.runtime.registry import register as register
    from ngstore.store import Store as Store
else:
    from ngstore import results

    # Imported on first use, so that `ngstore --help` loads neither numpy nor SQLAlchemy.
    _MODULES = {
        "Document": "core.documents",
        "ModelFile": "model_file",
        "NgstoreError": "errors",
        "ReadOptions": "readers.options",
        "Reader": "readers.files",
        "Store": "store",
        "load": "model_file",
        "plugins": "models.catalogue",
        "register": "runtime.registry",
    }

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            globals()[name] = getattr(import_module(f"ngstore.{_MODULES[name]}"), name)
            return globals()[name]
        if name == "__all__":
            return sorted([*_MODULES, *dir(results)])
        if name[:1].isupper() and getattr(results, name, object).__module__.startswith(results.__name__):
            return getattr(results, name)
        raise AttributeError(f"module 'ngstore' has no attribute '{name}'")
