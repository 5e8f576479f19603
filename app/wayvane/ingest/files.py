"""From what a user names (files, folders, archives) to plain files, each with its format."""

import gzip
import math
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Literal, NamedTuple

import polars as pl

from wayvane.errors import Invalid, TooLarge
from wayvane.ingest.limits import Limits

SUFFIXES = {".csv", ".tsv", ".txt", ".parquet", ".pq", ".xlsx", ".xls", ".json", ".jsonl", ".ndjson", ".gz", ".zip"}
DEEPEST = 3
MAX_MEMBERS = 10_000
BLOCK = 1 << 20
NOT_A_TABLE = "is not a CSV, Parquet, xlsx or JSON file"


class File(NamedTuple):
    name: str
    path: Path
    format: Literal["parquet", "workbook", "text"]


@dataclass
class Unpacker:
    scratch: Path
    limits: Limits
    unpacked: int = 0

    def files(self, named: Iterable[tuple[str, Path]]) -> Iterator[File]:
        for name, path in named:
            if path.is_dir():
                inside = [
                    file
                    for file in sorted(path.rglob("*"))
                    if file.is_file() and _is_table(file.relative_to(path).as_posix())
                ]
                if not inside:
                    raise Invalid(f"{name} holds no CSV, Parquet, xlsx or JSON file.")
                yield from self.files((str(file), file) for file in inside)
            elif path.is_file():
                yield from self._opened(name, path, 0)
            elif path.exists():  # a pipe, which can be read only once
                with path.open("rb") as stream, tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as copy:
                    shutil.copyfileobj(stream, copy)
                yield from self._opened(name, Path(copy.name), 0)
            else:
                raise Invalid(f"There is no file or folder {name}.")

    def _opened(self, name: str, path: Path, depth: int) -> Iterator[File]:
        if depth > DEEPEST:
            raise TooLarge(f"{name} is packed more than {DEEPEST} archives deep.")
        with path.open("rb") as stream:
            magic = stream.read(4)
        try:
            if magic.startswith(b"\x1f\x8b"):
                with gzip.open(path) as packed:
                    inner = self._unpack(packed)
                yield from self._opened(name, inner, depth + 1)
                inner.unlink()
            elif magic in (b"PK\x03\x04", b"PK\x05\x06"):
                yield from self._zipped(name, path, depth)
            elif magic == b"PAR1":
                self._count_parquet(path)
                yield File(name, path, "parquet")
            else:
                yield File(name, path, "workbook" if magic == b"\xd0\xcf\x11\xe0" else "text")
        except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise Invalid(f"{name} cannot be unpacked: {error}.") from None

    def _zipped(self, name: str, path: Path, depth: int) -> Iterator[File]:
        with zipfile.ZipFile(path) as archive:
            members = sorted(archive.namelist())
            if len(members) > MAX_MEMBERS:
                raise TooLarge(f"{name} holds more than {MAX_MEMBERS:,} files.")
            if "xl/workbook.xml" in members:
                self._count(sum(member.file_size for member in archive.infolist()))
                yield File(name, path, "workbook")
                return
            if not (tables := list(filter(_is_table, members))):
                raise Invalid(f"{name} holds no CSV, Parquet, xlsx or JSON file.")
            for member in tables:
                with archive.open(member) as packed:
                    inner = self._unpack(packed)
                yield from self._opened(f"{name}/{member}", inner, depth + 1)
                inner.unlink()

    def _unpack(self, packed: IO[bytes] | gzip.GzipFile) -> Path:
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as plain:
            for block in iter(partial(packed.read, BLOCK), b""):
                self._count(len(block))
                plain.write(block)
        return Path(plain.name)

    def _count_parquet(self, path: Path) -> None:
        """As the text that it stands for: a few bytes can repeat a long cell, or a row, without end."""
        if self.limits.megabytes < math.inf:
            with suppress(pl.exceptions.PolarsError):  # the reader says what is wrong with it
                rows = pl.scan_parquet(path, glob=False)
                self._count(2 * len(rows.collect_schema()) * rows.select(pl.len()).collect().item())
                texts = pl.col(pl.String, pl.Categorical).cast(pl.String).str.len_bytes().cast(pl.Int64).sum()
                self._count(rows.select(pl.sum_horizontal(0, texts)).collect(engine="streaming").item())

    def _count(self, size: int) -> None:
        self.unpacked += size
        if self.unpacked > self.limits.megabytes * BLOCK:
            limit = f"{self.limits.megabytes:g} MB"
            raise TooLarge(f"The upload unpacks to more than {limit}. Split it, or use the `wayvane` command.")


def _is_table(name: str) -> bool:
    path = PurePosixPath(name.lower())
    clutter = any(part.startswith((".", "__macosx", "~$", "readme", "license")) for part in path.parts)
    return path.suffix in SUFFIXES and not clutter
