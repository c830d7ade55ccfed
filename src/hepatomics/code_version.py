"""A digest of a module and of all our code that it imports. What it computed is stale once that changes."""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[1]
# Parsing would take a worker half a second. The formatter leaves imports only these two shapes.
_IMPORT = re.compile(r"^ *from (hepatomics[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def code_version(module: str) -> str:
    sources = (_source(name).encode() for name in sorted(imported_by(module)))
    return hashlib.sha256(b"".join(sources)).hexdigest()


def imported_by(module: str) -> set[str]:
    """With itself, and with what its functions import when they are called."""
    found = {module}
    pending = [module]
    while pending:
        new = _imports(pending.pop()) - found
        found |= new
        pending += new
    return found


@cache
def _imports(module: str) -> frozenset[str]:
    found = set()
    for home, names in _IMPORT.findall(_source(module)):
        for name in re.findall(r"\w+", names):
            found.add(f"{home}.{name}" if _file(f"{home}.{name}") else home)
    # The root only names every command.
    return frozenset(found - {"hepatomics"})


@cache
def _source(module: str) -> str:
    file = _file(module)
    return file.read_text(encoding="utf-8") if file else ""


@cache
def _file(module: str) -> Path | None:
    *package, name = module.split(".")
    folder = _ROOT.joinpath(*package)
    # By the folder's listing, since on Windows and macOS the class `Model` would find model.py.
    if name in _listing(folder):
        return folder / name / "__init__.py"
    return folder / f"{name}.py" if f"{name}.py" in _listing(folder) else None


@cache
def _listing(folder: Path) -> frozenset[str]:
    return frozenset(path.name for path in folder.glob("*"))
