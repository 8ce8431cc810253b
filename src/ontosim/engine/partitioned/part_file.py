"""One Parquet part, which carries its own description and checksum in its metadata."""

import json
from io import BytesIO
from typing import NamedTuple

from ontosim._core.cache import compute_hash
from ontosim.table import Table

_METADATA_KEY = "ontosim"
_ROW_GROUP_SIZE = 1 << 18
# The checksum is that of the whole file with this in its place.
_CHECKSUM_PLACEHOLDER = "0" * 64


class Span(NamedTuple):
    """A range of rows in a section."""

    section: int
    start: int
    stop: int

    @property
    def file_name(self) -> str:
        return f"part-{self.section:02}-{self.start:08}-{self.stop:08}.parquet"


class Part(NamedTuple):
    """The record in a part's Parquet metadata."""

    fingerprint: str
    span: Span
    pairs: int
    cut_ties: int


def encode_part(table: Table, part: Part) -> bytes:
    metadata = {_METADATA_KEY: json.dumps(part._asdict() | {"checksum": _CHECKSUM_PLACEHOLDER})}
    table.to_polars().write_parquet(buffer := BytesIO(), row_group_size=_ROW_GROUP_SIZE, metadata=metadata)
    content = buffer.getvalue()
    return _replace_last(content, _CHECKSUM_PLACEHOLDER, compute_hash(content))


def decode_part(content: bytes) -> Part | None:
    """Return None if `content` is corrupt. Raise `KeyError` for a Parquet file that is not a part."""
    import polars  # Not at the top: the CLI sets POLARS_MAX_THREADS after validating the directory.

    try:
        fields = json.loads(polars.read_parquet_metadata(BytesIO(content))[_METADATA_KEY])
        if checksum := fields.pop("checksum", None):
            is_intact = checksum == compute_hash(_replace_last(content, checksum, _CHECKSUM_PLACEHOLDER))
        else:  # Format version 1.
            is_intact = len(polars.read_parquet(content)) == fields["pairs"]
        return Part(**fields | {"span": Span(*fields["span"])}) if is_intact else None
    except polars.exceptions.PolarsError, polars.exceptions.PanicException, OSError, TypeError, ValueError:
        return None


def _replace_last(content: bytes, old: str, new: str) -> bytes:
    return new.encode().join(content.rsplit(old.encode(), 1))
