"""A compiled scanner from XML to tables of elements and attributes. It checks the nesting, and expands nothing."""

from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.jit import kernel, kernel_helper
from ontosim._core.spans import Texts, is_equal_span

_SPACE, _BANG, _QUOTE, _APOSTROPHE, _DASH, _SLASH, _LESS, _EQUALS, _GREATER, _QUESTION, _BRACKET = b" !\"'-/<=>?]"
_COUNT_BYTES = 1 << 18


class Elements(NamedTuple):
    """In document order. The root is its own parent."""

    names: Texts
    contents: Texts  # The source between the start and end tags.
    parents: Array
    depths: Array
    subtree_ends: Array  # The index after the last descendant.
    has_text: Array  # Whether it directly contains text other than whitespace.


class Attributes(NamedTuple):
    elements: Array
    names: Texts
    values: Texts


class SkipRule(NamedTuple):
    """Omits each child of the root with one of `names` and no attributes, if all below its children is allowed."""

    names: Texts
    allowed_names: Texts
    allowed_names_without_attributes: Texts


def scan_xml(data: bytes | memoryview, root_offset: int, rule: SkipRule) -> tuple[Elements, Attributes] | None:
    """Return None for a malformed document."""
    buffer = np.frombuffer(data, dtype=np.uint8)
    chunks = [buffer[start : start + _COUNT_BYTES] for start in range(0, len(buffer), _COUNT_BYTES)]
    max_elements, max_attributes = (
        sum(int(np.count_nonzero(c == byte)) for c in chunks) + 1 for byte in (_LESS, _EQUALS)
    )
    columns, has_text = np.empty((7, max_elements), dtype=np.int64), np.zeros(max_elements, dtype=bool)
    attribute_columns = np.empty((5, max_attributes), dtype=np.int64)

    def make_tables(element_count: int, attribute_count: int) -> tuple[Elements, Attributes]:
        rows, attribute_rows = columns[:, :element_count], attribute_columns[:, :attribute_count]
        return (
            Elements(Texts(buffer, *rows[:2]), Texts(buffer, *rows[2:4]), *rows[4:], has_text[:element_count]),  # type: ignore[call-arg]
            Attributes(attribute_rows[4], Texts(buffer, *attribute_rows[:2]), Texts(buffer, *attribute_rows[2:4])),
        )

    counts = _scan(buffer, root_offset, rule, *make_tables(max_elements, max_attributes), steps=len(buffer))
    return make_tables(*counts) if counts[0] else None


@kernel
def _scan(data: Array, position: int, rule: SkipRule, elements: Elements, attributes: Attributes) -> tuple[int, int]:
    """Return the numbers of elements and attributes, which are 0 for a malformed document."""
    count, attribute_count, current, depth, size = 0, 0, 0, 0, len(data)
    is_skippable, first_attribute = False, 0
    while True:
        position = _skip_whitespace(data, position)
        if position < size and data[position] != _LESS and depth > 0:
            elements.has_text[current] = True
            position = _find_byte(data, position, _LESS)
        if position + 2 >= size or data[position] != _LESS:
            return (count, attribute_count) if position == size and depth == 0 else (0, 0)
        if data[position + 1] == _BANG or data[position + 1] == _QUESTION:
            if data[position + 1] == _BANG and data[position + 2] != _DASH:
                elements.has_text[current] = True
            position = _skip_markup(data, position)
            continue
        content_end = position
        if data[position + 1] == _SLASH:
            name = data[position + 2 : position + 2 + elements.names.lengths[current]]
            position = _skip_whitespace(data, position + 2 + len(name))
            if depth == 0 or not is_equal_span(name, elements.names, current):
                return 0, 0
        else:
            if depth == 0 and count > 0:
                return 0, 0
            name = data[position + 1 : _find_name_end(data, position + 1)]
            elements.names.starts[count], elements.names.lengths[count] = position + 1, len(name)
            elements.parents[count], elements.depths[count], elements.has_text[count] = current, depth, False
            current, count, depth, element_first_attribute = count, count + 1, depth + 1, attribute_count
            position, attribute_count = _scan_attributes(
                data, position + 1 + len(name), current, attributes, attribute_count
            )
            has_no_attributes = attribute_count == element_first_attribute
            if depth == 2:
                first_attribute = element_first_attribute
                is_skippable = has_no_attributes and _contains_text(rule.names, name)
            elif is_skippable and depth > 3:
                is_skippable = _contains_text(rule.allowed_names, name) or (
                    has_no_attributes and _contains_text(rule.allowed_names_without_attributes, name)
                )
            elements.contents.starts[current] = content_end = position + 1
            if position < size and data[position] == _GREATER:
                position += 1
                continue
            position += 1  # Past the slash of an empty element.
        if position >= size or data[position] != _GREATER:
            return 0, 0
        elements.contents.lengths[current] = content_end - elements.contents.starts[current]
        elements.subtree_ends[current] = count
        if depth == 2 and is_skippable:
            count, attribute_count = current, first_attribute
        position, current, depth = position + 1, elements.parents[current], depth - 1


@kernel_helper
def _contains_text(texts: Texts, text: Array) -> bool:
    row = 0
    while row < len(texts.starts) and not is_equal_span(text, texts, row):
        row += 1
    return row < len(texts.starts)


@kernel_helper
def _scan_attributes(data: Array, position: int, element: int, attributes: Attributes, count: int) -> tuple[int, int]:
    """Return the position of the `>` or `/` after them, or the end of `data` on an error, and the new count."""
    size = len(data)
    while True:
        start = _skip_whitespace(data, position)
        if start == size or data[start] == _GREATER or data[start] == _SLASH:
            return start, count
        name_end = _find_name_end(data, start)
        equals = _skip_whitespace(data, name_end)
        quote = _skip_whitespace(data, min(equals + 1, size))
        if quote == size or data[equals] != _EQUALS or (data[quote] != _QUOTE and data[quote] != _APOSTROPHE):
            return size, count
        value_end = _find_byte(data, quote + 1, data[quote])
        attributes.elements[count] = element
        attributes.names.starts[count], attributes.names.lengths[count] = start, name_end - start
        attributes.values.starts[count], attributes.values.lengths[count] = quote + 1, value_end - quote - 1
        position, count = min(value_end + 1, size), count + 1


@kernel_helper
def _skip_markup(data: Array, start: int) -> int:
    """Return the position after a comment, CDATA section or processing instruction, or past the end if unclosed."""
    is_instruction = data[start + 1] == _QUESTION
    closer = _QUESTION if is_instruction else _DASH if data[start + 2] == _DASH else _BRACKET
    end = _find_byte(data, min(start + (3 if is_instruction else 6), len(data)), _GREATER)
    while end < len(data) and not (data[end - 1] == closer and (is_instruction or data[end - 2] == closer)):
        end = _find_byte(data, end + 1, _GREATER)
    return end + 1


@kernel_helper
def _skip_whitespace(data: Array, position: int) -> int:
    while position < len(data) and data[position] <= _SPACE:
        position += 1
    return position


@kernel_helper
def _find_name_end(data: Array, start: int) -> int:
    rest = data[start:]
    for offset in range(len(rest)):
        if rest[offset] <= _SPACE or rest[offset] == _SLASH or _LESS <= rest[offset] <= _GREATER:
            return start + offset
    return len(data)


@kernel_helper
def _find_byte(data: Array, start: int, byte: int) -> int:
    rest = data[start:]
    for offset in range(len(rest)):
        if rest[offset] == byte:
            return start + offset
    return len(data)
