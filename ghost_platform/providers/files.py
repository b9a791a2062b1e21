"""The one way to open a user's file: compression, size limits, Git LFS pointers and safe XML.

A member of a zip archive has the path `archive.zip/member`, and is read without being extracted.
"""

import bz2
import codecs
import gzip
import hashlib
import io
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any
from xml.parsers import expat

from ghost_platform.errors import GhostError, InputError

MAX_FILE_BYTES = 4 * 10**9
MAX_DOCUMENT_BYTES = 500 * 10**6
"""The limit for a file that has to be parsed in one piece."""
MAX_UNPACKING_RATIO = 200
"""Real tracking shrinks 5 to 30 times. The ratio applies once a file has unpacked to `SMALL_BYTES`."""
SMALL_BYTES = 50 * 10**6
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".zip")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_CHUNK_BYTES = 2**20


class FileError(InputError):
    """An input error whose message already starts with the file."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while a file is read into one error that names it."""
    try:
        yield
    except FileError, MemoryError:
        raise
    except GhostError as error:
        named = str(error).startswith(str(path.parent)) and path.parent != Path()
        raise FileError(str(error) if named else f"{path}: {error}") from error
    except UnicodeDecodeError as error:
        raise FileError(f"{path}: this is not UTF-8 text; save it as UTF-8") from error
    except KeyError as error:
        raise FileError(f"{path}: the field {error} is missing") from error
    except Exception as error:  # parsers raise errors of every type on a damaged file
        cause = getattr(error, "strerror", None) or f"it is cut short or damaged ({str(error)[:300]})"
        raise FileError(f"{path}: {cause}") from error


def zip_members(archive: zipfile.ZipFile) -> list[str]:
    """The files of an archive, less hidden ones and any whose name leads outside it."""
    return [
        name
        for name in archive.namelist()
        if name == str(PurePosixPath(name))
        and not any(part.startswith((".", "/", "__MACOSX")) for part in PurePosixPath(name).parts)
    ]


def on_disk(path: Path) -> Path:
    """The file itself, or the archive that holds it."""
    return next((p for p in path.parents if p.suffix.lower() == ".zip" and p.is_file()), path)


def open_archive(path: Path) -> zipfile.ZipFile:
    """An archive that stays open, since one of thousands of files is slow to list."""
    state = path.stat()
    return _archive(path.resolve(), os.getpid(), state.st_size, state.st_mtime_ns, state.st_ctime_ns)


@lru_cache(maxsize=2)
def _archive(path: Path, *_state: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def fingerprint(path: Path) -> str:
    """A key for a file's bytes. A member of an archive has its own, from the archive's list."""
    if (holder := on_disk(path)) != path:
        member = open_archive(holder).getinfo(path.relative_to(holder).as_posix())
        return f"{member.CRC}-{member.file_size}"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Metered(io.RawIOBase):
    """Counts what a decompressor gives out, and names the file when it fails."""

    def __init__(self, stream: Any, path: Path, limit: int) -> None:
        self._stream, self._path, self._limit, self._given = stream, path, limit, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with naming(self._path):
            size = self._stream.readinto(memoryview(buffer)[:_CHUNK_BYTES])
            self._given += size
            if self._given > self._limit:
                raise InputError(f"it unpacks to over {self._limit / 1e6:,.0f} MB, the limit for its size")
        return size


@contextmanager
def open_binary(path: Path, limit: int | None = None) -> Iterator[io.BufferedReader]:
    """The file's unpacked bytes, after any byte-order mark. Errors inside the block name the file."""
    limit = limit or MAX_FILE_BYTES
    with naming(path), ExitStack() as stack:
        holder = on_disk(path)
        plain = stack.enter_context(holder.open("rb"))
        _refuse_pointer(plain)
        stream: Any = plain
        size = unpacked = holder.stat().st_size
        name = path.name
        if holder.suffix.lower() == ".zip":
            archive = open_archive(holder)
            names = zip_members(archive) if holder == path else [path.relative_to(holder).as_posix()]
            if len(names) != 1:
                raise InputError(f"the archive holds {len(names)} files, expected one")
            member = archive.getinfo(names[0])
            name, size, unpacked = member.filename, member.compress_size, member.file_size
            stream = stack.enter_context(archive.open(member))
        if unpacked > limit:
            raise InputError(f"it holds {unpacked / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB")
        if name.lower().endswith((".gz", ".bz2")):
            stream = stack.enter_context((gzip if name.lower().endswith(".gz") else bz2).open(stream))
        if stream is not plain:
            allowed = min(limit, max(SMALL_BYTES, MAX_UNPACKING_RATIO * size))
            stream = io.BufferedReader(_Metered(stream, path, allowed), 2**16)
            _refuse_pointer(stream)
        if stream.peek(3).startswith(codecs.BOM_UTF8):
            stream.read(3)
        yield stream


def _refuse_pointer(stream: io.BufferedReader) -> None:
    if stream.peek(len(_LFS_POINTER)).startswith(_LFS_POINTER):
        raise InputError("this is a Git LFS pointer, not the data; run `git lfs pull`, or download the file")


@contextmanager
def plain_path(path: Path) -> Iterator[Path]:
    """An unpacked file with no byte-order mark, for parsers that need a path: a temporary copy if need be."""
    with open_binary(path) as stream:
        if stream.seekable() and stream.tell() == 0:
            yield path
            return
        with tempfile.TemporaryDirectory(prefix="ghost-") as folder:
            copy = Path(folder) / "unpacked"
            with copy.open("wb") as target:
                shutil.copyfileobj(stream, target, _CHUNK_BYTES)
            yield copy


def read_bytes(path: Path) -> bytes:
    with open_binary(path, MAX_DOCUMENT_BYTES) as stream:
        return stream.read()


def read_json(path: Path) -> Any:
    with naming(path):
        return json.loads(read_bytes(path))


def is_json(path: Path) -> bool:
    with open_binary(path) as stream:
        return stream.read(1024).lstrip().startswith((b"{", b"["))


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    """The file's unpacked text, with any kind of line end."""
    with open_binary(path) as stream, io.TextIOWrapper(stream, "utf-8") as text:
        yield text


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    with open_text(path) as stream:
        for number, written in enumerate(stream, 1):
            if line := written.strip():
                yield number, line


def refuse_doctype(path: Path) -> None:
    """Refuse XML that declares a document type. Only there can entities be declared."""

    def doctype(*_: object) -> None:
        raise InputError("XML with a DOCTYPE is refused, because entities are never expanded")

    def root(*_: object) -> None:
        raise StopIteration

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler, parser.StartElementHandler = doctype, root
    with open_binary(path) as stream, suppress(StopIteration):
        parser.ParseFile(stream)


def read_xml(path: Path) -> Any:
    """The root element of a small XML file."""
    from lxml import etree

    refuse_doctype(path)
    with naming(path):
        return etree.fromstring(read_bytes(path), etree.XMLParser(resolve_entities=False))
