"""The files that a table names, wherever the table was typed."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath


class FileFinder:
    """Resolves paths against a table's folder, allowing for tables written on Windows."""

    def __init__(self, folder: Path, texts: Iterable[str]) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, str]] = {}
        # A table with drive letters has been moved here with its files. Only folders that all its
        # paths share may be dropped, or two patients' `1.png` could become one file.
        parents = [path.parent.parts for path in map(_windows_path, texts) if path.drive]
        self._shared_parts = len(os.path.commonprefix(parents))  # noqa: RUF071

    def find(self, text: str) -> Path:
        """The file's path here. It is returned even if there is no such file."""
        literal = self._folder / text.strip('"').replace("\\", "/")
        if os.path.exists(literal):  # noqa: PTH110 (Path.exists raises on an over-long name)
            return literal
        path = _windows_path(text)
        if path.drive:
            tails = [path.parts[start:] for start in range(1, self._shared_parts + 1)]
        else:
            tails = [path.parts]
        return next(filter(None, map(self._in_any_case, tails)), literal)

    def _in_any_case(self, parts: tuple[str, ...]) -> Path | None:
        found = self._folder
        for part in parts:
            name = part if part == ".." else self._listing(found).get(_folded(part))
            if not name:
                return None
            found /= name
        return found

    def _listing(self, folder: Path) -> dict[str, str]:
        """Entries by their folded names. Names that differ only in case match nothing."""
        if folder not in self._listings:
            listing: dict[str, str] = {}
            for entry in folder.iterdir() if folder.is_dir() else ():
                key = _folded(entry.name)
                listing[key] = "" if key in listing else entry.name
            self._listings[folder] = listing
        return self._listings[folder]


def _windows_path(text: str) -> PureWindowsPath:
    return PureWindowsPath(text.strip('"'))  # Explorer's "Copy as path" adds the quotes


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
