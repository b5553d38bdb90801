"""Work done once and kept on disk, under a key that covers all that went into it."""

import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import IO, Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from tqdm import tqdm

from reidkit.errors import UserError
from reidkit.files import atomic, digest, file_digest, write_text

# Raise this when the same inputs and settings come to give other contents.
VERSION = 1

log = logging.getLogger(__name__)
Array = NDArray[Any]


@dataclass(frozen=True)
class Cached:
    """A memory-mapped array, and the key on which arrays made from it build theirs."""

    key: str
    array: Array


def cache_root() -> Path:
    shared = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(os.environ.get("REIDKIT_CACHE") or shared / "reidkit").expanduser()


def files_digest(paths: Sequence[Path]) -> str:
    """A hash of the files' contents, which are read again only if a file was touched."""
    stamps = [_stamp(path) for path in paths]
    with _claimed(f"files-{digest(stamps)}.txt") as memo:
        if not memo.exists() or not memo.read_text().endswith("\n"):
            write_text(memo, digest([file_digest(path) for path in paths]) + "\n")
        return memo.read_text().strip()


def _stamp(path: Path) -> tuple[object, ...]:
    with suppress(FileNotFoundError):
        if S_ISREG((found := path.stat()).st_mode):
            return str(path), found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino
    raise UserError(f"{path} does not exist.")


def cached_array(name: str, inputs: object, length: int, chunks: Iterable[Array]) -> Cached:
    """Joins the lazy `chunks` into an array of `length` rows, unless that was done before."""
    key = digest(VERSION, name, inputs)
    with _claimed(f"{name}-{key}.npy") as path:
        with suppress(FileNotFoundError, ValueError, EOFError):  # Not made yet, or cut short.
            return Cached(key, np.load(path, mmap_mode="r"))
        with atomic(path) as file:
            write_rows(file, name, length, chunks)
        return Cached(key, np.load(path, mmap_mode="r"))


def write_rows(file: IO[bytes], name: str, length: int, chunks: Iterable[Array]) -> None:
    """Writes an .npy array of `length` rows, holding one chunk at a time."""
    with tqdm(total=length, desc=name, unit="image", leave=False, delay=1) as progress:
        for index, chunk in enumerate(chunks):
            if index == 0:
                header = np.lib.format.header_data_from_array_1_0(chunk)
                header |= {"shape": (length, *chunk.shape[1:]), "fortran_order": False}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(chunk.tobytes())
            progress.update(len(chunk))


def cached_folder(name: str, inputs: object, fill: Callable[[Path], None]) -> Path:
    with _claimed(f"{name}-{digest(VERSION, inputs)}") as folder:
        if not folder.exists():
            partial = folder.with_name(f".{folder.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
        return folder


@contextmanager
def _claimed(name: str) -> Iterator[Path]:
    """The entry's path, once no other command is at work on it."""
    locks = cache_root() / "locks"
    try:
        locks.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"Cannot write the cache {cache_root()}: {error.strerror}. "
            "Set REIDKIT_CACHE to another folder."
        ) from error
    lock = FileLock(locks / name)
    try:
        lock.acquire(timeout=5)
    except Timeout:
        log.info("Waiting for another command to finish %s", cache_root() / name)
        lock.acquire()
    try:
        yield cache_root() / name
    finally:
        lock.release()
