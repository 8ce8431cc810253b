"""Reading inputs, and writing outputs atomically without ever replacing an input."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ontosim.errors import InputError, OutputError

type PathLike = str | os.PathLike[str]
type _FileVersion = tuple[int, int, int, int]

_DESCRIPTOR_DIRECTORIES = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))

_files_read: set[_FileVersion] = set()
_files_written: set[_FileVersion] = set()


def read_input(path: PathLike) -> bytes:
    """Return a file's content, and protect the file from `open_atomic`.

    The content is a copy, because truncating a memory-mapped file would kill the process with SIGBUS.
    """
    with Path(path).expanduser().open("rb") as stream:
        protect_input(stream)
        before = os.fstat(stream.fileno())
        content = stream.read()
        if stat.S_ISREG(before.st_mode) and _identify_version(os.fstat(stream.fileno())) != _identify_version(before):
            raise InputError(f"{path} changed while it was being read. Try again.")
    return content


def protect_input(stream: BinaryIO) -> None:
    """Make `open_atomic` refuse the file behind `stream`, under any name."""
    with suppress(OSError):  # An in-memory stream has no descriptor.
        _files_read.add(_identify_version(os.fstat(stream.fileno())))


def reset_protected_inputs() -> None:
    _files_read.clear()
    _files_written.clear()


def is_stream(path: PathLike) -> bool:
    """Whether `path` is a device, a pipe or an open descriptor, which is written in place."""
    path = Path(path)
    return path.exists() and not path.is_dir() and (not path.is_file() or path.parent in _DESCRIPTOR_DIRECTORIES)


def check_replaceable(path: Path) -> None:
    """Refuse a read-only file, and one that this process has read, unless it also wrote that content."""
    if not path.is_file() or is_stream(path):
        return
    status = path.stat()
    if (version := _identify_version(status)) in _files_read and version not in _files_written:
        raise OutputError(f"{path} is one of the inputs. Choose another name for the output.")
    if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise OutputError(f"Cannot write {path}: it is read-only. Choose another name, or make it writable.")


@contextmanager
def open_atomic(path: PathLike) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` on success, and is deleted on failure."""
    try:
        if is_stream(path := Path(path).expanduser()):
            with path.open("ab") as stream:
                yield stream
            return
        check_replaceable(path)
        target = path.resolve()
        temporary_path = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.part")
        try:
            with temporary_path.open("xb") as stream:
                with suppress(FileNotFoundError):
                    temporary_path.chmod(target.stat().st_mode)
                yield stream
            check_replaceable(path)  # A streamed result may have read it meanwhile.
            _files_written.add(_identify_version(temporary_path.stat()))
            temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Choose a writable directory with free space."
        ) from error


def _identify_version(status: os.stat_result) -> _FileVersion:
    """Size and mtime are included because file systems reuse the inode of a deleted file."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
