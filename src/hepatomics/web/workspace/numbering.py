"""Numbered folders. A number is never given twice, so a page that was left open cannot act on a newcomer."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hepatomics.runtime.files import writing_to
from hepatomics.web.workspace.folders import STATE, Folders


@dataclass(frozen=True)
class Numbering:
    """Of the folders in `parent`. The highest number so far is an empty file in the state folder of the `owner`."""

    folders: Folders
    parent: Path
    owner: Path = Path()

    def new_folder(self, taken: Iterable[str] = ()) -> Path:
        folder = self.folders.numbered(self.parent, [*taken, *(mark.name for mark in self._marks.glob("*"))])
        self.retire(folder.name)
        return folder

    def retire(self, name: str) -> None:
        """Also for a folder that is about to be deleted, since 0.1.0 kept no count."""
        if not name.isdecimal():
            return
        with writing_to(self._marks):
            self._marks.mkdir(parents=True, exist_ok=True)
            self.folders.writable(self._marks / name).touch()
            for mark in self._marks.iterdir():
                if mark.name.isdecimal() and int(mark.name) < int(name):
                    mark.unlink(missing_ok=True)

    @property
    def _marks(self) -> Path:
        return self.folders.writable(self.owner / STATE / "numbers" / self.parent.name)
