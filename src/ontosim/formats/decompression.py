"""Decompress gzip, bz2, xz and zip, with limits on the output size."""

import io
import re
from importlib import import_module
from typing import IO

from ontosim.errors import InputError

# Limit on a download and on decompressed data. NCBITaxon and ChEBI in RDF/XML are each under 2 GB.
MAX_BYTES = 8 << 30
# Ontologies compress by a factor of 10 to 100, and a gzip bomb by 1,000. Small outputs are not checked.
MAX_COMPRESSION_RATIO = 500
RATIO_CHECK_THRESHOLD_BYTES = 128 << 20

_CHUNK_BYTES = 1 << 20
# Each group is named after the standard module that reads the format.
_MAGIC = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<lzma>\xfd7zXZ\0)|(?P<bz2>BZh[1-9]1AY&SY)|(?P<zipfile>PK\x03\x04)")
_IGNORED_ZIP_MEMBER = re.compile(r"(?i)/$|__MACOSX/|(^|/)(\.|readme|licen[cs]e|catalog-v001\.xml$)")


def decompress(content: bytes | memoryview, name: str, member: str = "") -> bytes | memoryview:
    """Return the decompressed bytes, or `content` itself if it is not compressed or is an office document.

    `member` names the file to read from a zip archive that has several.
    """
    if not (magic := _MAGIC.match(content)):
        return content
    import lzma
    import zipfile
    import zlib

    compressed, output, module = io.BytesIO(content), io.BytesIO(), str(magic.lastgroup)
    try:
        stream = (
            _open_zip_member(compressed, name, member)
            if module == "zipfile"
            else import_module(module).open(compressed)
        )
        if stream is None:
            return content
        start = compressed.tell()
        while chunk := stream.read(_CHUNK_BYTES):
            output.write(chunk)
            if output.tell() > MAX_BYTES:
                raise InputError(f"{name} decompresses to more than the limit of {MAX_BYTES >> 30} GiB. Use a subset.")
            if output.tell() > max(RATIO_CHECK_THRESHOLD_BYTES, MAX_COMPRESSION_RATIO * (compressed.tell() - start)):
                raise InputError(
                    f"{name} decompresses to more than {MAX_COMPRESSION_RATIO} times its size. "
                    "If you trust it, decompress it first."
                )
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is corrupt or truncated ({error}). Download it again.") from error
    return output.getvalue()


def _open_zip_member(compressed: io.BytesIO, name: str, member_name: str) -> IO[bytes] | None:
    """Open the only data file in a zip archive. Return None for an office document."""
    import zipfile

    archive = zipfile.ZipFile(compressed)
    if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
        return None
    members = [member for member in archive.infolist() if not _IGNORED_ZIP_MEMBER.search(member.filename)]
    members = [archive.getinfo(member_name)] if member_name else members
    if len(members) != 1:
        examples = ", ".join(repr(member.filename) for member in members[:3]) or "none"
        raise InputError(f"{name} contains {len(members)} files ({examples}). Extract it and pass the file to read.")
    # For other compression methods, zipfile does not bound the output of a single read.
    if members[0].flag_bits & 1 or members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{name} is encrypted or uses an unsupported compression method. Extract it first.")
    return archive.open(members[0])
