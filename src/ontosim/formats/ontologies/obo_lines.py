"""The lexer for OBO: an index of the lines by tag and stanza, and the values of selected lines."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.jit import kernel, kernel_helper
from ontosim._core.spans import Texts
from ontosim._core.threads import map_on_threads

HEADER, TERM, TYPEDEF, INSTANCE, OTHER = range(5)

_STANZA_KINDS = {b"term": TERM, b"typedef": TYPEDEF, b"instance": INSTANCE}
_STANZA_HEADER = re.compile(rb"\[[ \t]*+([A-Za-z_-]++)[ \t]*+\]")
_LINE_END = re.compile(rb"\n|\Z")
_CHUNK_BYTES = 1 << 20
_TAG_SLOTS = 256
_PREFETCH_ROWS = 64
_BRACKETED_LINE, _TERM_HEADER = 1, 2  # Codes of lines. Other tags follow, and 0 is any unused line.
_TAB, _NEWLINE, _SPACE, _BANG, _QUOTE, _COLON, _EQUALS, _BRACKET, _BACKSLASH, _BRACE = b'\t\n !":=[\\{'
_ESCAPED_NEWLINE, _ESCAPED_TAB, _ESCAPED_SPACE = b"ntW"
_TOKEN, _QUOTED, _UNQUOTED = range(3)
# For each syntax, the bytes that may end a value or need more than a copy.
_IS_SPECIAL = np.zeros((3, 256), dtype=bool)
_IS_SPECIAL[:, [0, _BACKSLASH]] = _IS_SPECIAL[:, 128:] = _IS_SPECIAL[_TOKEN, :_BANG] = True
_IS_SPECIAL[_QUOTED, _QUOTE] = _IS_SPECIAL[[[_TOKEN], [_UNQUOTED]], [_BANG, _BRACE]] = True


class Syntax(IntEnum):
    TOKEN = _TOKEN  # Up to whitespace, qualifiers or a comment.
    QUOTED = _QUOTED  # The first quoted string.
    UNQUOTED = _UNQUOTED  # Up to trailing qualifiers or a comment.


class Lines(NamedTuple):
    """The unread rest of some lines."""

    stanzas: Array
    starts: Array
    ends: Array

    def take(self, rows: Array | slice) -> Lines:
        return Lines(*(column[rows] for column in self))


class LineIndex:
    def __init__(self, data: bytes | memoryview, tags: Iterable[str]) -> None:
        self.data = data
        self._bytes = np.frombuffer(data, dtype=np.uint8)
        self._position_type = np.int32 if len(data) < 1 << 30 else np.int64
        self._tag_codes = {tag: code for code, tag in enumerate(tags, start=_TERM_HEADER + 1)}
        self._tag_table = np.zeros((_TAG_SLOTS, 2), dtype=np.int64)
        for key, code in [("[Term]", _TERM_HEADER), *((f"{tag}:", code) for tag, code in self._tag_codes.items())]:
            tag_hash = _hash_tag(key.encode(), 0, len(key))[0]
            self._tag_table[_find_slot(self._tag_table, tag_hash)] = tag_hash, code
        ends = (_LINE_END.search(data, start) for start in range(_CHUNK_BYTES, len(data), _CHUNK_BYTES))
        bounds = sorted({0, len(data), *(match.end() for match in ends if match)})
        chunks = map_on_threads(self._index_chunk, list(pairwise(bounds)) or [(0, 0)])
        self._codes, self._starts, self._ends = map(np.concatenate, zip(*chunks, strict=True))
        self._find_stanzas()
        self._lines_by_code = np.argsort(self._codes, kind="stable")
        self._indptr = self._codes[self._lines_by_code].searchsorted(np.arange(_TAG_SLOTS, dtype=np.uint8))

    def _index_chunk(self, bounds: tuple[int, int]) -> tuple[Array, Array, Array]:
        start, stop = bounds
        ends = np.append(np.flatnonzero(self._bytes[start:stop] == _NEWLINE) + start, stop).astype(self._position_type)
        codes, starts = np.empty(len(ends), dtype=np.uint8), np.empty_like(ends)
        size = _index_lines(self._bytes, start, self._tag_table, codes, starts, ends, steps=10 * len(ends))
        return codes[:size], starts[:size], ends[:size]

    def _find_stanzas(self) -> None:
        """A wrapped line such as `[PMID:1]` does not start a stanza."""
        lines = np.flatnonzero(self._codes <= _TERM_HEADER)
        kinds = np.where(self._codes[lines] == _TERM_HEADER, TERM, -1)
        for position in np.flatnonzero(kinds < 0).tolist():
            if header := _STANZA_HEADER.match(self.data, self._starts[lines[position]]):
                kinds[position] = _STANZA_KINDS.get(header[1].lower(), OTHER)
        self._headers = lines[kinds >= 0]
        self.kinds = np.concatenate([[HEADER], kinds[kinds >= 0]]).astype(np.uint8)
        sizes = np.diff(self._headers, prepend=0, append=len(self._codes))
        self._stanzas = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    def get_line_number(self, stanza: int) -> int:
        return int(np.count_nonzero(self._bytes[: self._starts[self._headers[stanza - 1]]] == _NEWLINE)) + 1

    def find(self, tag: str, *kinds: int) -> Lines:
        """Return the lines with `tag` in stanzas of these kinds."""
        code = self._tag_codes[tag]
        rows = self._lines_by_code[self._indptr[code] : self._indptr[code + 1]]
        lines = Lines(self._stanzas.take(rows), self._starts.take(rows), self._ends.take(rows))
        return lines.take(self.select_rows(lines.stanzas, kinds))

    def select_rows(self, stanzas: Array, kinds: tuple[int, ...]) -> Array | slice:
        """Return the positions of the `stanzas` that are of these kinds."""
        rows = np.flatnonzero(1 << self.kinds.take(stanzas) & sum(1 << kind for kind in kinds) > 0)
        is_contiguous = len(rows) and rows[-1] - rows[0] == len(rows) - 1  # A slice copies nothing.
        return slice(rows[0], rows[-1] + 1) if is_contiguous else rows

    def match_prefixes(self, lines: Lines, prefixes: Sequence[str]) -> list[Array]:
        """Return which lines continue with each of these uppercase words, by its first five letters in any case."""
        letters = np.zeros(len(lines.starts), dtype=np.int64)
        _read_letters(self._bytes, lines, letters, steps=5 * len(letters))
        return [letters == int.from_bytes(prefix[:5].encode()) for prefix in prefixes]

    def read(self, lines: Lines, syntax: Syntax) -> tuple[Texts, Lines]:
        """Return the next value of each line, unescaped and empty if there is none, and the rest of the lines.

        Raises:
            UnicodeDecodeError: A value is not UTF-8.
        """
        size = int((lines.ends - lines.starts).sum())
        texts = Texts(np.empty(size, dtype=np.uint8), *np.empty((2, len(lines.starts)), dtype=np.int64))
        rest, is_ascii = lines._replace(starts=lines.starts.copy()), np.empty(len(lines.starts), dtype=bool)
        _read_values(self._bytes, rest, int(syntax), _IS_SPECIAL[syntax], texts, is_ascii, steps=size)
        if not is_ascii.all():
            texts.take(np.flatnonzero(~is_ascii)).to_list()
        return texts, rest

    def find_qualifiers(self, rest: Lines) -> Iterable[tuple[int, bytes]]:
        """Yield the row and the text of each line that continues with a brace."""
        rows = np.flatnonzero((rest.starts < rest.ends) & (self._bytes.take(rest.starts, mode="clip") == _BRACE))
        spans = zip(rows.tolist(), rest.starts[rows].tolist(), rest.ends[rows].tolist(), strict=True)
        return ((row, bytes(self.data[start:end])) for row, start, end in spans)


@kernel
def _index_lines(data: Array, start: int, tag_table: Array, codes: Array, starts: Array, ends: Array) -> int:
    """Given the `ends` of all lines, keep the code and the span after the tag of those used. Return their number."""
    size = 0
    for line in range(len(ends)):
        end = ends[line]
        start = _skip_whitespace(data, start, end)
        if start < end:
            tag_hash, tag_end = _hash_tag(data, start, end)
            code = tag_table[_find_slot(tag_table, tag_hash), 1]
            if code == 0 and data[start] == _BRACKET:
                code, tag_end = _BRACKETED_LINE, start
            if code > 0:
                codes[size], starts[size], ends[size] = code, tag_end, end
                size += 1
        start = end + 1
    return size


@kernel_helper
def _hash_tag(data: Array | bytes, position: int, end: int) -> tuple[int, int]:
    """Hash the first word up to and including its colon. Return the hash and the end of the word."""
    tag_hash = 1
    while position < end and data[position] > _SPACE:
        tag_hash = (tag_hash * 131 + data[position]) & 0x7FFFFFFFFFFFFF
        position += 1
        if data[position - 1] == _COLON:
            break
    return tag_hash, position


@kernel_helper
def _find_slot(tag_table: Array, tag_hash: int) -> int:
    slot = (tag_hash ^ tag_hash >> 11) % _TAG_SLOTS
    while tag_table[slot, 1] != 0 and tag_table[slot, 0] != tag_hash:
        slot = (slot + 1) % _TAG_SLOTS
    return slot


@kernel_helper
def _skip_whitespace(data: Array, position: int, end: int) -> int:
    while position < end and data[position] <= _SPACE:
        position += 1
    return position


@kernel
def _read_letters(data: Array, lines: Lines, letters: Array) -> None:
    """Pack the next five bytes of each line into an integer, with letters in uppercase."""
    for row in range(len(letters)):
        for position in range(lines.starts[row], min(lines.starts[row] + 5, lines.ends[row])):
            letters[row] = letters[row] << 8 | data[position] & 0xDF


@kernel
def _read_values(data: Array, lines: Lines, syntax: int, is_special: Array, texts: Texts, is_ascii: Array) -> int:
    """Copy one value of each line into `texts`, and advance the line's start to the next."""
    output, size, checksum = texts.buffer, 0, 0
    for row in range(len(lines.starts)):
        if row % _PREFETCH_ROWS == 0:  # With no branch between these reads, their cache misses overlap.
            for ahead in range(row, min(row + _PREFETCH_ROWS, len(lines.starts))):
                checksum += data[min(lines.starts[ahead], len(data) - 1)]
                checksum += data[min(lines.starts[ahead] + 64, lines.ends[ahead] - 1)]
        end = lines.ends[row]
        position = _skip_whitespace(data, lines.starts[row], end)
        if syntax == _QUOTED:
            while position < end and data[position] != _QUOTE:
                position += 2 if data[position] == _BACKSLASH else 1
            position = min(position + 1, end)
        first = escaped_end = size
        is_ascii[row] = True
        while True:
            length = _copy_ordinary_bytes(data[position:end], is_special, output[size:])
            position, size = position + length, size + length
            if position == end or _is_value_end(data, position, end, syntax, size == first):
                break
            byte = data[position]
            if byte == _BACKSLASH and position + 1 < end:
                position, escaped_end = position + 1, size + 1
                byte = _unescape_byte(data[position])
            if byte >= 128:
                is_ascii[row] = False
            output[size] = byte if byte != 0 else _SPACE  # NUL separates packed strings.
            position, size = position + 1, size + 1
        if syntax == _QUOTED:
            size = size if position < end else first
            position = min(position + 1, end)
        while syntax == _UNQUOTED and size > escaped_end and output[size - 1] <= _SPACE:
            size -= 1
        texts.starts[row], texts.lengths[row] = first, size - first
        lines.starts[row] = _skip_whitespace(data, position, end)
    return checksum  # It only keeps the prefetching from being optimized away.


@kernel_helper
def _copy_ordinary_bytes(source: Array, is_special: Array, target: Array) -> int:
    for position in range(len(source)):
        if is_special[source[position]]:
            return position
        target[position] = source[position]
    return len(source)


@kernel_helper
def _unescape_byte(byte: int) -> int:
    if byte == _ESCAPED_NEWLINE:
        return _NEWLINE
    return _TAB if byte == _ESCAPED_TAB else _SPACE if byte == _ESCAPED_SPACE else byte


@kernel_helper
def _is_value_end(data: Array, position: int, end: int, syntax: int, is_first: bool) -> bool:
    byte = data[position]
    if syntax == _QUOTED:
        return bool(byte == _QUOTE)
    if syntax == _TOKEN:
        return bool(byte <= _BANG or byte == _BRACE)
    if byte == _BANG:  # X!Tandem and !Kung are names.
        return bool(position + 1 == end or data[position + 1] <= _SPACE if is_first else data[position - 1] <= _SPACE)
    if byte != _BRACE or is_first or data[position - 1] > _SPACE:
        return False
    position = _skip_whitespace(data, position + 1, end)  # Qualifiers start with `{key=`; chemical names do not.
    while position < end and _SPACE < data[position] < _BRACE and data[position] != _EQUALS:
        position += 1
    position = _skip_whitespace(data, position, end)
    return bool(position < end and data[position] == _EQUALS)
