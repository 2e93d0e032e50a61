"""How the kernels are compiled, and for what processor."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.registry import cpu_target

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
REGISTER_BYTES = 64 if "+avx512f" in _FEATURES else 32 if "+avx" in _FEATURES else 16
HAS_FMA = "+fma" in _FEATURES


def compiled(function: Callable[..., Any], signature: Any = None, **options: Any) -> Any:
    """Compile without the GIL, cached on disk wherever a cache folder is writable.

    Threads come from the callers: numba's own do not survive a fork or two Python threads.
    """
    # Numba's cache misses edits to callees in other files, so the name carries their hash. And
    # the signature's: processes that save two versions under one name at once can swap them.
    revision = hashlib.sha256(_SOURCES + str(signature).encode()).hexdigest()[:8]
    function.__qualname__ = f"{function.__name__}_{revision}"
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return numba.njit(signature, cache=True, **options)(function)
    except RuntimeError as error:
        if "cannot cache" not in str(error):
            raise
        return numba.njit(signature, **options)(function)


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


def read_only(dtype: Any, ndim: int = 1) -> Any:
    """An argument type that writable and read-only arrays both fit, so they share one version."""
    return numba.types.Array(dtype, ndim, "C", readonly=True)
