"""The plugin registry. A plugin comes from an entry point, from `register`, or from a user's file."""

import hashlib
import inspect
import marshal
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, get_args

from ngstore.core.documents import digest
from ngstore.errors import PluginError, SpecError
from ngstore.messages import Message

Kind = Literal["classifier", "measure", "smoother", "unit", "encoder", "reader"]
KINDS: tuple[Kind, ...] = get_args(Kind)

#: Matches the name of a plugin in a file, such as `path/to/file.py:function`.
IN_FILE = re.compile(r"(?P<path>[^=]+?\.py):(?P<name>\w+)")


@dataclass(frozen=True)
class Plugin:
    """A loaded plugin: its function or class, and where it came from."""

    kind: Kind
    name: str
    target: Callable[..., Any]
    #: A hash of its code, so that results cached before an edit are not reused.
    code: str
    #: The package that provides it, and that package's version. Both are None unless it is installed.
    package: str | None = None
    version: str | None = None

    def __str__(self) -> str:
        return f"the {self.kind} '{self.name}'" + (f" (from {self.package})" if self.package else "")

    def failure(self, error: BaseException) -> PluginError:
        """Return an error that attributes an exception to this plugin."""
        return PluginError(f"{self} failed with {type(error).__name__}: {error}")


_registered: dict[tuple[Kind, str], Plugin] = {}


def register(kind: Kind, target: Callable[..., Any], name: str | None = None) -> str:
    """Make a function or class usable in this process's specs, and return the name to use."""
    if kind not in KINDS:
        raise PluginError(f"'{kind}' is no kind of plugin; the kinds are {', '.join(KINDS)}")
    name = name or target.__name__
    if not re.fullmatch(r"[\w-]+", name):
        raise PluginError(f"'{name}' cannot stand in a spec: give a name of letters, digits, - and _")
    if name in _entry_points(kind):
        raise PluginError(f"an installed {kind} is already named '{name}': register this one as another")
    _registered[kind, name] = Plugin(kind, name, target, _hash_of_definition(target))
    return name


@contextmanager
def restored_afterwards() -> Iterator[None]:
    """Forget what is registered in the block, so that one test leaves nothing for the next."""
    before = dict(_registered)
    try:
        yield
    finally:
        _registered.clear()
        _registered.update(before)


class ForWorker:
    """The plugins that `register` added, pickled for a worker process that cannot look them up by name."""

    def __init__(self, plugins: Iterable[Plugin]) -> None:
        import cloudpickle

        self._packed = []
        for plugin in (plugin for plugin in plugins if (plugin.kind, plugin.name) in _registered):
            try:
                self._packed.append(cloudpickle.dumps(plugin))
            except (pickle.PicklingError, TypeError) as error:
                raise PluginError(f"{plugin} cannot be sent to a worker: {error}") from error

    def register(self) -> None:
        """Register the plugins in the current process, which is the worker."""
        for plugin in map(pickle.loads, self._packed):
            _registered[plugin.kind, plugin.name] = plugin


def names(kind: Kind) -> list[str]:
    """Return the sorted names of the installed and registered plugins of one kind."""
    return sorted({*_entry_points(kind), *(name for of, name in _registered if of == kind)})


def load(kind: Kind, name: str, *, files: bool = False) -> Plugin:
    """Return the plugin of this kind and name, importing it if necessary.

    With `files`, the name may be `file.py:function`. Never set it for a name that was read from a store,
    because opening a store must not run its author's code.
    """
    if match := IN_FILE.fullmatch(name):
        if not files:
            cause = f"a store can name only installed plugins, and '{name}' is a file"
            cure = Message("Install it as a package, or name it with {option.model} each time it is used.")
            raise SpecError(Message("{cause}. {cure}", cause=cause, cure=cure))
        return _from_file(kind, name, Path(match["path"]), match["name"])
    if (kind, name) in _registered:
        return _registered[kind, name]
    if name not in _entry_points(kind):
        others = f"the {kind}s are {', '.join(names(kind))}" if names(kind) else "none is installed"
        raise SpecError(f"there is no {kind} '{name}'; {others}")
    return _installed(kind, name)


def packages(kind: Kind, name: str) -> list[tuple[str, str]]:
    """Return the name and version of each package that offers this plugin, without importing it."""
    return [_name_and_version(point.dist) for point in _entry_points(kind).get(name, []) if point.dist]


@cache
def _name_and_version(distribution: metadata.Distribution) -> tuple[str, str]:
    facts = distribution.metadata
    return facts["Name"], facts["Version"]


@cache
def _all_entry_points() -> Any:
    return metadata.entry_points()


@cache
def _entry_points(kind: Kind) -> dict[str, list[metadata.EntryPoint]]:
    """Return the entry points of one kind of plugin, by name. Several packages may use one name."""
    found: dict[str, list[metadata.EntryPoint]] = {}
    for point in _all_entry_points().select(group=f"ngstore.{kind}s"):
        found.setdefault(point.name, []).append(point)
    return found


@cache
def _installed(kind: Kind, name: str) -> Plugin:
    """Import an installed plugin. Raise an error if two packages offer it or if the import fails."""
    offers = packages(kind, name)
    if len(offers) > 1:
        rivals = " and ".join(sorted(package for package, _ in offers))
        raise PluginError(f"{rivals} both have a {kind} named '{name}': uninstall one of them")
    (package, version), point = offers[0], _entry_points(kind)[name][0]
    try:
        target = point.load()
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        raise PluginError(f"the {kind} '{name}' (from {package}) cannot be imported: {problem}") from error
    module = inspect.getmodule(target) or sys.modules[point.module]
    return Plugin(kind, name, target, code_of(module.__name__), package, version)


@cache
def code_of(module_name: str) -> str:
    """Return a hash of a module's source, and of the other modules in its package that it may rely on."""
    module = sys.modules[module_name]
    siblings: list[bytes] = []
    if module.__package__ and module.__file__ and os.path.isfile(module.__file__):
        folder = os.path.dirname(module.__file__)
        siblings += _sources_in(folder)
        if module.__package__ == module_name and "." in module_name:  # A subpackage has siblings too.
            siblings += _sources_in(os.path.dirname(folder))
    # Stores and model files record this hash for a unit that declares no version, so its form must stay.
    return digest(_module_source_hex(module) + b"".join(siblings).hex())[:12]


@cache
def shared_code() -> str:
    """Return a hash of the sources that any model's scores depend on. A wheel has the kernels' too."""
    root = os.path.dirname(os.path.dirname(__file__))
    hashed = hashlib.sha256()
    for package in ("kernels", "ngrams", "core/quoting"):
        for source in _sources_in(os.path.join(root, package), (".py", ".pxd")):
            hashed.update(source)
    return hashed.hexdigest()[:12]


def _sources_in(folder: str, endings: tuple[str, ...] = (".py",)) -> Iterator[bytes]:
    """Yield the contents of a folder's source files, in the order of their names."""
    for name in sorted(os.listdir(folder)):
        if name.endswith(endings):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                yield file.read()


def _from_file(kind: Kind, name: str, path: Path, attribute: str) -> Plugin:
    """Run a user's Python file, and return its function or class `attribute` as a plugin."""
    try:
        text = path.expanduser().read_bytes()
        code = digest(text.hex())[:12]
        module = _execute_module(text, str(path), f"ngstore_file_{code}")
    except OSError as error:
        raise SpecError(f"the {kind} '{name}' cannot be read: {error.strerror}") from error
    except Exception as error:
        raise PluginError(f"{path} cannot be imported: {type(error).__name__}: {error}") from error
    if not callable(getattr(module, attribute, None)):
        raise SpecError(f"{path} has no function or class '{attribute}'")
    return Plugin(kind, name, getattr(module, attribute), code)


@cache
def _execute_module(text: bytes, filename: str, name: str) -> ModuleType:
    """Run source code as a new module with this name."""
    # Compile exactly the bytes that were hashed. An import could use bytecode from before an edit.
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = filename
    exec(compile(text, filename, "exec"), vars(module))
    return module


def _hash_of_definition(target: Callable[..., Any]) -> str:
    """Return a hash of a function or class, which changes when its definition does.

    It covers the module's source, the values in closures, and the bytecode, for code typed at a prompt.
    """
    members = vars(target).values() if inspect.isclass(target) else [target]
    functions = [member for member in members if inspect.isfunction(member)]
    parts = [_module_source_hex(inspect.getmodule(target)), "" if functions else repr(target)]
    for function in functions:
        parts += [marshal.dumps(function.__code__, 2).hex(), repr(inspect.getclosurevars(function)[:2])]
    return digest("\0".join(parts))[:12]


def _module_source_hex(module: ModuleType | None) -> str:
    """Return a module's source file in hexadecimal, or an empty string if it has no file."""
    path = getattr(module, "__file__", None)
    return Path(path).read_bytes().hex() if path and Path(path).is_file() else ""
