"""Compile loops with Numba, behind a disk cache that can fail without harm.

Importing this module imports Numba, which takes a fifth of a second: do so only where a loop is
about to run. Under `NUMBA_DISABLE_JIT=1`, the loops stay plain Python.
"""

import hashlib
import inspect
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba


def compiled(loop: Callable[..., Any]) -> Any:
    """Compile `loop` on first use, and keep the machine code on disk for later processes.

    The loop releases the GIL, and divides by zero as NumPy does. It is compiled afresh when any
    Python file in its folder changes, when its cache is damaged, and when no folder is writable.
    """
    dispatcher = numba.njit(loop, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    if not numba.config.DISABLE_JIT:
        with suppress(Exception):  # No writable folder, or a Numba whose cache works otherwise.
            dispatcher._cache = _checked_cache()(loop)
    return dispatcher


@cache
def _sources(folder: Path) -> bytes:
    """A digest of all that a loop's code depends on. Numba itself watches only the loop's file."""
    texts = [path.read_bytes() for path in sorted(folder.glob("*.py"))]
    return hashlib.sha256(
        b"".join([*texts, f"{numba.__version__} {sys.version}".encode()])
    ).digest()


class _CheckedFiles:
    """A file for each signature of one loop, which begins with a checksum.

    Numba's own files have none, so a damaged one can crash the process. They also share an index,
    in which two processes that compile at once can mix up their entries.
    """

    def __init__(self, folder: str, loop: Callable[..., Any]) -> None:
        source = Path(inspect.getfile(loop))
        self.folder, self.name = Path(folder), f"{source.stem}.{loop.__name__}"
        self.sources = _sources(source.parent)

    def _path(self, key: Any) -> Path:
        return (
            self.folder / f"{self.name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"
        )

    def _checksum(self, key: Any, body: bytes) -> bytes:
        return hashlib.sha256(self.sources + repr(key).encode() + body).digest()

    def load(self, key: Any) -> Any:
        content = self._path(key).read_bytes()
        checksum, body = content[:32], content[32:]
        return pickle.loads(body) if checksum == self._checksum(key, body) else None

    def save(self, key: Any, data: Any) -> None:
        from numba.core.serialize import dumps

        body, draft = dumps(data), self.folder / f"{uuid.uuid4().hex}.tmp"
        try:
            draft.write_bytes(self._checksum(key, body) + body)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)


@cache
def _checked_cache() -> type:
    """Numba's cache on checked files. It is built late, so that its imports too may fail."""
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class CheckedCache(FunctionCache):
        def __init__(self, loop: Callable[..., Any]) -> None:
            super().__init__(loop)
            self._cache_file = _CheckedFiles(self.cache_path, loop)

        def load_overload(self, signature: Any, context: Any) -> Any:
            # Numba would first load its whole compiler, and SciPy's linear algebra with it.
            # Finished code needs only the runtime.
            with suppress(Exception):
                rtsys.initialize(context)
                return self._load_overload(signature, context)
            return None

        def save_overload(self, signature: Any, result: Any) -> None:
            with suppress(Exception):
                self._save_overload(signature, result)

    return CheckedCache
