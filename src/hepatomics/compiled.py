"""The one way in which we compile a kernel, and where the result is kept."""

import shutil
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

from hepatomics.code_version import code_version

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
# Several installations may share one cache.
_VERSIONS_KEPT = 4
_config: Any = numba.config
_redirecting = threading.Lock()


def kernel(function: Function) -> Function:
    """Serial, so that workers survive, and cached on disk wherever a folder can be written."""
    with _redirecting:
        folder = cache_folder(function.__module__)
        # Numba reads this as it decorates, so other libraries' kernels stay where they were.
        usual_folder = _config.CACHE_DIR
        _config.CACHE_DIR = str(folder or "")
        try:
            return cast(Function, numba.njit(cache=folder is not None, **_OPTIONS)(function))
        finally:
            _config.CACHE_DIR = usual_folder


@cache
def cache_folder(module: str) -> Path | None:
    """Named by the module's source and all that it imports, since Numba notices an edit only to a kernel's own file."""
    # Short, because Windows limits the length of a path.
    prefix = f"{zlib.crc32(module.encode()):08x}"
    for root in _cache_roots():
        folder = root / "hepatomics-kernels" / f"{prefix}-{code_version(module)[:12]}"
        with suppress(OSError):
            if not folder.exists():
                _make_room(folder.parent, prefix)
                folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


def _cache_roots() -> Iterator[Path]:
    if _config.CACHE_DIR:
        yield Path(_config.CACHE_DIR).absolute()
    yield Path(__file__).with_name("__pycache__")
    from platformdirs import user_cache_path

    yield user_cache_path("numba", appauthor=False)


def _make_room(parent: Path, prefix: str) -> None:
    # Another process may be deleting the same ones.
    with suppress(FileNotFoundError):
        newest_first = sorted(parent.glob(f"{prefix}-*"), key=lambda folder: -folder.stat().st_mtime)
        for folder in newest_first[_VERSIONS_KEPT - 1 :]:
            shutil.rmtree(folder, ignore_errors=True)


def _fused(context: Any, a: Any, b: Any, c: Any) -> Any:
    return numba.float64(a, b, c), lambda context, builder, signature, values: builder.fma(*values)


fused_multiply_add = cast(Callable[[float, float, float], float], intrinsic(_fused))
"""Inside a kernel, a × b + c with one rounding, on any processor."""
