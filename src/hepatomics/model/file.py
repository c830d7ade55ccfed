"""Saving and loading models."""

from os import PathLike
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.errors import InputError, blaming
from hepatomics.model.archive import pack, unpack
from hepatomics.model.model import Model
from hepatomics.model.published import PublishedFormula
from hepatomics.study.yaml_file import read_yaml

MAX_BYTES = 250_000_000


def save_model(model: Model, path: str | PathLike[str]) -> None:
    Path(path).write_bytes(pack(model))


def load_model(path: str | PathLike[str]) -> Model:
    """Read a run's model (.zip), or a typed-in formula (.yaml or .json)."""
    path = Path(path)
    with blaming(file=path):
        if path.suffix.lower() in (".yaml", ".yml", ".json"):
            model = PublishedFormula.parse(read_yaml(path)).to_model(path.stem)
        else:
            model = unpack(_read(path), Model, MAX_BYTES)
        model.check()
        return model


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f"The file is larger than {MAX_BYTES:,} bytes.", "Check that it is a model.", Cause.OVER_A_LIMIT
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}.", "Check the path.", Cause.MISSING_FILE) from None
