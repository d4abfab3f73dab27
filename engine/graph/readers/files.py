"""From paths and uploads to bytes and text: unpacked, within limits, and never written anywhere."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import chardet

from engine.errors import LacunaError

MAX_BYTES, MAX_MEMBERS = 2 * 1024**3, 10_000
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
WINDOWS_CODE_PAGES = ("cp1250", "cp1251", "cp1252", "cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp932", "cp949")
UNPACKING_ERRORS = OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile


@dataclass(frozen=True)
class File:
    """One that was given, or that lies in a given folder or archive."""

    location: PurePosixPath  # as it is shown; within its folder or archive
    open: Callable[[], IO[bytes]]
    is_given: bool = True
    path: Path | None = None  # if it lies on disk by itself

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(PurePosixPath(path.name), lambda: path.open("rb"), path=path)

    @classmethod
    def holding(cls, data: bytes, name: str) -> "File":
        return cls(PurePosixPath(name), partial(io.BytesIO, data))

    @property
    def name(self) -> str:
        return str(self.location)

    @property
    def plain(self) -> PurePosixPath:
        """Its own name in lower case, without `.gz`."""
        return PurePosixPath(self.location.name.lower().removesuffix(".gz"))

    def is_same(self, other: "File") -> bool:
        return bool(self.path and other.path and self.path.resolve() == other.path.resolve())

    def read(self) -> bytes:
        is_packed = self.location.suffix.lower() == ".gz"
        with _unpacking(self.name), self.open() as given, gzip.open(given) if is_packed else given as file:
            check_size(self.name, self.path.stat().st_size if self.path else 0)
            data = file.read(MAX_BYTES + 1)
        check_size(self.name, len(data))
        return data

    def text(self) -> str:
        return decode(self.read(), self.name)


def files_at(paths: Sequence[Path]) -> list[File]:
    """A folder stands for the files in it and in the folders below."""
    files = []
    for path in paths:
        if not path.exists():
            raise LacunaError(f"There is no file or folder {path}. Check the path.")
        if not path.is_dir():
            files.append(File.at(path))
            continue
        inside = [file for depth in range(1, 4) for file in path.glob("/".join(["[!.]*"] * depth)) if file.is_file()]
        files += [
            replace(File.at(file), location=PurePosixPath(file.relative_to(path)), is_given=False) for file in inside
        ]
    return files


def unzipped(files: Sequence[File]) -> list[File]:
    """Each archive that was given is replaced by its members."""
    return [
        member
        for file in files
        for member in (members_of(file) if file.is_given and file.plain.suffix == ".zip" else [file])
    ]


def members_of(file: File, whole_paths: bool = False) -> list[File]:
    """Without what macOS adds and, unless `whole_paths`, without the folders that all of them lie in."""
    archive = open_archive(file.read(), file.name)
    places = {
        PurePosixPath(entry.filename.replace("\\", "/")): entry for entry in archive.infolist() if not entry.is_dir()
    }
    places = {
        p: entry for p, entry in places.items() if not any(part.startswith((".", "__MACOSX")) for part in p.parts)
    }
    while not whole_paths and len({p.parts[0] for p in places}) == 1 and all(len(p.parts) > 1 for p in places):
        places = {PurePosixPath(*place.parts[1:]): entry for place, entry in places.items()}
    return [File(place, partial(archive.open, entry), len(places) == 1) for place, entry in places.items()]


def open_archive(data: bytes, source: str) -> zipfile.ZipFile:
    """zipfile never unpacks more than a member declares, so the declared sizes can be trusted."""
    with _unpacking(source):
        archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(source, sum(entry.file_size for entry in archive.infolist()))
    if len(archive.infolist()) > MAX_MEMBERS:
        raise LacunaError(f"{source} holds more than the limit of {MAX_MEMBERS:,} files. Pack only those of the graph.")
    return archive


def check_size(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise LacunaError(f"{source} holds more than the limit of 2 GB. Split it into several files.")


def decode(data: bytes, source: str) -> str:
    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=UNICODE + WINDOWS_CODE_PAGES)
    try:
        return data.decode(guess["encoding"] or "utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise not_text(source) from error


def not_text(source: str) -> LacunaError:
    return LacunaError(f"{source} is not a text table. Save it as CSV or TSV, in UTF-8.")


@contextmanager
def _unpacking(source: str) -> Iterator[None]:
    try:
        yield
    except UNPACKING_ERRORS as error:
        cause = getattr(error, "strerror", None) or error
        raise LacunaError(f"Cannot read {source}: {cause}. Check the path and the file.") from error
