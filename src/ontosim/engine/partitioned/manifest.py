"""An output directory of Parquet parts: its manifest, validation, locking and atomic writes."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock
import msgspec

from ontosim._core.files import open_atomic
from ontosim.engine.partitioned.part_file import Part, decode_part
from ontosim.errors import OutputError, emit_warning, format_truncated_list

# Parquet readers skip file names that start with an underscore.
MANIFEST_NAME = "_manifest.json"

# Until the run ends, this file makes every Parquet reader fail on the directory. It sorts before the parts.
INCOMPLETE_MARKER_NAME = "part--run-is-incomplete.parquet"
_INCOMPLETE_MARKER = b"This run is unfinished. Run the same ontosim command again to resume it.\n"

# Keys of `made_from` that identify the code, and those whose values are comparable only under equal code.
VERSION_KEY, CODE_KEY = "ontosim version", "ontosim code"
_CODE_DEPENDENT_KEYS = ("ontology", "part sizes")

_FORMAT_VERSION = 2
_MAX_MANIFEST_BYTES = 1 << 20
_PART_PATTERN = re.compile(r"part-\d{2,}-\d{8,}-\d{8,}\.parquet")
_TEMPORARY_PATTERN = re.compile(rf"\.(part-.*\.parquet|{re.escape(MANIFEST_NAME)})\.[0-9a-f]+\.part")
_LOCK_NAME = ".lock"
_IGNORED_NAMES = {_LOCK_NAME, ".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}


class Manifest(msgspec.Struct, frozen=True, kw_only=True, tag_field="format", tag="ontosim-parts"):
    """The metadata of an output directory. `parts` and `pairs` are None until it is complete."""

    version: int = _FORMAT_VERSION
    complete: bool = False
    method: list[str]
    rows: int
    parts: int | None = None
    pairs: int | None = None
    made_from: dict[str, str]
    fingerprint: str


def read_manifest(directory: Path) -> Manifest | None:
    """Return None if `directory` is empty or absent. Raise `OutputError` if it contains unrelated files."""
    if not directory.parent.is_dir():
        raise OutputError(f"Cannot write {directory}: there is no directory {directory.parent}. Create it first.")
    if not directory.exists():
        return None
    if not directory.is_dir():
        raise OutputError(f"Cannot write parts to {directory}: it is a file. Use a new or empty directory.")
    try:
        names = {path.name for path in directory.iterdir() if not _TEMPORARY_PATTERN.fullmatch(path.name)}
        has_manifest = (directory / MANIFEST_NAME).is_file()
        expected = (
            {MANIFEST_NAME, INCOMPLETE_MARKER_NAME, *filter(_PART_PATTERN.fullmatch, names)} if has_manifest else set()
        )
        if unexpected := format_truncated_list(sorted(names - expected - _IGNORED_NAMES), max_count=3):
            raise OutputError(f"{directory} contains other files: {unexpected}. Use a new or empty directory.")
        return _decode_manifest(directory / MANIFEST_NAME) if has_manifest else None
    except OSError as error:
        raise OutputError(f"Cannot read {directory}: {error.strerror}. Use another directory.") from error


def _decode_manifest(path: Path) -> Manifest:
    with path.open("rb") as stream:
        content = stream.read(_MAX_MANIFEST_BYTES)
    try:
        version = msgspec.json.decode(content, type=dict).get("version")
        if isinstance(version, int) and version > _FORMAT_VERSION:
            raise OutputError(
                f"{path} has format version {version}, and this ontosim supports up to {_FORMAT_VERSION}. "
                "Upgrade ontosim, or use a new directory."
            )
        return msgspec.json.decode(content, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise OutputError(f"{path} is not a valid ontosim manifest ({error}). Use a new directory.") from error


def _list_differences(stored: Manifest, current: Manifest) -> list[str]:
    """Return the keys of `made_from` that prevent using the stored directory for the current job."""
    old, new = stored.made_from, current.made_from
    differences = [name for name in old | new if old.get(name) != new.get(name)]
    if not stored.complete:
        return differences
    ignored = [VERSION_KEY, CODE_KEY]
    if CODE_KEY in differences:
        ignored += _CODE_DEPENDENT_KEYS
        if old.get("measure", "").partition(" ")[0] == new["measure"].partition(" ")[0]:
            ignored.append("measure")  # Its default parameters may have changed.
    return [name for name in differences if name not in ignored]


class OutputDirectory:
    """The output directory of one job. `parts` lists its intact part files."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        stored = read_manifest(path)
        if stored and (differences := _list_differences(stored, manifest)):
            raise OutputError(
                f"{path} contains parts made from other inputs or settings (what differs: "
                f"{', '.join(differences)}). Use those of the first run, or a new directory."
            )
        self.path = path
        self.manifest = stored or manifest
        self.is_new = stored is None
        self.is_from_other_version = self.manifest.fingerprint != manifest.fingerprint
        parts = {file: self._read_part(file) for file in sorted(path.iterdir()) if _PART_PATTERN.fullmatch(file.name)}
        self.parts = list(filter(None, parts.values()))
        self._corrupt_files = [file for file, part in parts.items() if part is None]
        if self.is_from_other_version and len(self.parts) != self.manifest.parts:
            raise OutputError(
                f"{path} has corrupt or missing parts, which only the ontosim {self.manifest.made_from[VERSION_KEY]} "
                "that wrote it can recompute. Use that version, or a new directory."
            )

    def mark_incomplete(self) -> None:
        self._update_manifest(complete=False, parts=None, pairs=None)
        self._write_file(INCOMPLETE_MARKER_NAME, _INCOMPLETE_MARKER)
        for file in self._corrupt_files:
            emit_warning(f"{file} is corrupt and will be recomputed.")
            file.unlink()

    def add_part(self, part: Part, content: bytes) -> None:
        # The directory may have been replaced, and some file systems have no locks.
        manifest_path = self.path / MANIFEST_NAME
        if not manifest_path.is_file() or _decode_manifest(manifest_path).fingerprint != self.manifest.fingerprint:
            raise OutputError(f"{self.path} was emptied, removed or replaced during the run. Run it again.")
        self._write_file(part.span.file_name, content)
        self.parts.append(part)

    def mark_complete(self) -> None:
        self._update_manifest(complete=True, parts=len(self.parts), pairs=sum(part.pairs for part in self.parts))
        if (marker := self.path / INCOMPLETE_MARKER_NAME).exists():
            marker.unlink(missing_ok=True)

    def _read_part(self, file: Path) -> Part | None:
        """Return None if `file` is corrupt."""
        with suppress(KeyError):
            part = decode_part(file.read_bytes())
            if part is None or (part.fingerprint, part.span.file_name) == (self.manifest.fingerprint, file.name):
                return part
        raise OutputError(f"{file} comes from another run. Move it out of the directory.")

    def _update_manifest(self, **changes: object) -> None:
        updated = msgspec.structs.replace(self.manifest, **changes)
        if updated != self.manifest or not (self.path / MANIFEST_NAME).exists():
            self._write_file(MANIFEST_NAME, msgspec.json.format(msgspec.json.encode(updated)) + b"\n")
            self.manifest = updated

    def _write_file(self, name: str, content: bytes) -> None:
        try:
            with open_atomic(self.path / name) as stream:
                stream.write(content)
                stream.flush()
                # Otherwise a power failure could persist the rename without the data.
                os.fsync(stream.fileno())
        except OutputError as error:
            reason = getattr(error.__cause__, "strerror", None) or error.__cause__
            raise OutputError(
                f"Cannot write {self.path / name}: {reason}. The {len(self.parts):,} finished parts are "
                "kept. Free disk space or move the directory, then run this again to resume."
            ) from error


@contextmanager
def lock_output_directory(path: Path, manifest: Manifest) -> Iterator[OutputDirectory]:
    """Create and lock the output directory. The OS releases the lock if the process is killed."""
    with ExitStack() as stack:
        try:
            if not path.is_dir():
                read_manifest(path)
                path.mkdir(exist_ok=True)
            is_locked = _try_lock(path, stack)
            directory = OutputDirectory(path, manifest)
            for file in path.iterdir():
                if is_locked and _TEMPORARY_PATTERN.fullmatch(file.name):
                    file.unlink()
        except OSError as error:
            raise OutputError(f"Cannot write {path}: {error.strerror}. Choose a writable directory.") from error
        yield directory


def _try_lock(path: Path, stack: ExitStack) -> bool:
    try:
        stack.enter_context(filelock.FileLock(path / _LOCK_NAME, blocking=False))
    except filelock.Timeout:
        raise OutputError(f"Another run is writing to {path}. Wait for it, or use another directory.") from None
    except OSError:  # A read-only directory. Without locks, concurrent runs of one job write identical bytes.
        return False
    if os.name == "posix":  # On Windows, filelock removes the file itself.
        stack.callback((path / _LOCK_NAME).unlink, missing_ok=True)
    return True
