"""What a result depends on, as a hash, and the user's own code in a form that travels."""

import dis
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import cloudpickle

from tsactive.errors import InputError
from tsactive.version import __version__, source_hash

_PACKAGE = Path(__file__).parent.parent
_INSTALLED = (
    str(_PACKAGE),
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)
# Bookkeeping that Python adds to classes and modules, some of it only once they have been pickled.
_INCIDENTAL = {
    "__annotations__", "__annotate_func__", "__annotations_cache__", "__builtins__", "__cached__",
    "__dataclass_fields__", "__dict__", "__doc__", "__file__", "__firstlineno__", "__loader__",
    "__path__", "__slotnames__", "__spec__", "__warningregistry__", "__weakref__", "_abc_impl",
}  # fmt: skip


@cache
def software() -> dict[str, str]:
    """Versions, and a hash of our own source, which changes in a checkout while they do not."""
    return {
        "tsactive": __version__,
        "tsactive_source": source_hash(),
        "python": python_version(),
        **{name: version(name) for name in ("numpy", "scipy", "numba")},
    }


def fingerprint(thing: Any) -> str:
    """A hash of an object's state and of the code that it runs, the same in every process."""
    return _Walk(thing).digest.hexdigest()


def portable(thing: Any) -> bytes:
    """A pickle that carries the user's own modules, which a worker may be unable to import."""
    new = _Walk(thing).own_modules - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in new if name in sys.modules]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(thing)
    except Exception as error:
        raise InputError(
            f"A strategy, model or distance cannot be sent to the workers ({error}). "
            "Make it picklable, or run with n_jobs=1 (to a command, --jobs 1)."
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


class _Walk:
    """Visits all that an object refers to.

    The user's own code is followed as loaded, through its helpers and constants, since a notebook
    has no source file and a file may have been edited since its import. A library's code is
    known by its name and file.
    """

    def __init__(self, root: Any) -> None:
        self.digest = hashlib.sha256()
        self.own_modules: set[str] = set()
        self._open: list[int] = []
        self._code: dict[int, int] = {}
        self._visit(root)

    def _visit(self, thing: Any) -> None:
        if thing is None or type(thing) in (bool, int, float, complex, str, bytes):
            text = thing if isinstance(thing, bytes) else ascii(thing).encode()
            self.digest.update(b"%d:%b" % (len(text), text))
        elif id(thing) in self._code:
            self._visit(f"code {self._code[id(thing)]}")
        elif id(thing) in self._open:
            self._visit(f"cycle {self._open.index(id(thing))}")
        else:
            if isinstance(thing, type | FunctionType | ModuleType):
                self._code[id(thing)] = len(self._code)
            parts = [type(thing).__name__, *self._parts(thing)]
            self._visit(len(parts))
            self._open.append(id(thing))
            for part in parts:
                self._visit(part)
            self._open.pop()

    def _parts(self, thing: Any) -> Any:
        if type(thing) in (list, tuple):
            return thing
        if type(thing) in (dict, MappingProxyType):
            return thing.items()
        if type(thing) in (set, frozenset):
            return sorted(thing, key=repr)
        if isinstance(thing, CodeType):
            return thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames
        if isinstance(thing, type | FunctionType | ModuleType):
            return self._definition(thing)
        if isinstance(thing, CellType):
            return [thing.cell_contents] if thing != CellType() else []
        if isinstance(thing, property):
            return [thing.fget]
        if isinstance(thing, cached_property):
            return [thing.func]
        if hasattr(thing, "__wrapped__") and not _is_own(type(thing).__module__):
            return [thing.__wrapped__]  # a static or class method; a cached or compiled function
        try:
            reduced = thing.__reduce_ex__(4)
        except Exception:  # it cannot be pickled: a lock, an open file
            return [repr(thing)]
        if isinstance(reduced, str):
            return [reduced]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def _definition(self, thing: type | FunctionType | ModuleType) -> list[Any]:
        module = thing.__name__ if isinstance(thing, ModuleType) else str(thing.__module__)
        closure = thing.__closure__ if isinstance(thing, FunctionType) else None
        if not _is_own(module):
            name = getattr(thing, "__qualname__", "")
            return [module, name, _file_hash(module), closure if "<locals>" in name else None]
        self.own_modules.add(module)
        if isinstance(thing, FunctionType):
            used = list(_used(thing.__code__, thing.__globals__))
            return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, closure, used]
        members = sorted(item for item in vars(thing).items() if item[0] not in _INCIDENTAL)
        return [getattr(thing, "__bases__", ()), members]


def _file(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if file and Path(file).is_file() else None


def _is_own(module: str) -> bool:
    if (file := _file(module)) is None:
        return module not in sys.builtin_module_names
    return file.suffix == ".py" and not any(file.is_relative_to(place) for place in _INSTALLED)


@cache
def _file_hash(module: str) -> str | None:
    return hashlib.sha256(file.read_bytes()).hexdigest() if (file := _file(module)) else None


def _used(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    """The globals that a function reads, and the modules that it imports as it runs."""
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield namespace.get(instruction.argval)
        elif instruction.opname == "IMPORT_NAME":
            for name in (instruction.argval, f".{instruction.argval}"):
                with suppress(ImportError, TypeError, ValueError):
                    yield import_module(name, namespace.get("__package__"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _used(constant, namespace)
