"""The scanner's tables with XML's own rules applied: namespaces, inherited attributes, entities and CDATA."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ontosim._core.arrays import Array, compute_indptr, decode_pairs, encode_pairs, sort_unique
from ontosim._core.spans import Texts
from ontosim.formats import xml
from ontosim.formats.ontologies.xml_scanner import Attributes, Elements
from ontosim.ontology.columns import Codes, NameIndex, encode_texts

XML = "http://www.w3.org/XML/1998/namespace"

_MAX_REBOUND_PREFIXES = 16
_ATTRIBUTE_MARKUP = "&<\t\n\r"
_search_attribute_markup = re.compile(f"[{_ATTRIBUTE_MARKUP}]").search


class UnsupportedSyntaxError(Exception):
    """The document is invalid, or uses syntax that is left to a full parser."""


def require(condition: Any) -> None:
    if not np.all(condition):
        raise UnsupportedSyntaxError


class ElementTable:
    """Each array has one entry per element. An attribute's array holds the code of its value, or -1."""

    def __init__(self, elements: Elements, attributes: Attributes, prolog: bytes) -> None:
        self.elements, self._attribute_elements, self._prolog = elements, attributes.elements, prolog
        require(elements.depths < xml.MAX_DEPTH)
        self._values, tags, self._names = map(encode_texts, [attributes.values, elements.names, attributes.names])
        values = self._values.names
        has_markup = any(map("".join(values).__contains__, _ATTRIBUTE_MARKUP))
        marked = [row for row, value in enumerate(values) if _search_attribute_markup(value)] if has_markup else []
        for row, value in zip(marked, self._expand([values[row] for row in marked], is_attribute=True), strict=True):
            values[row] = value
        self._namespaces, self._rebound = {"xml": XML}, dict[str, Array]()
        self._read_namespaces()
        self.tag_index = NameIndex()
        self.tags = self._read_tags(tags)

    def get_attributes(self, iris: Sequence[str]) -> list[Array]:
        """Return the array of each of `iris`. The document must have no other attributes."""
        codes_by_iri = defaultdict(list)
        for code, name in enumerate(self._names.names):
            if (prefix := name.partition(":")[0]) != "xmlns":
                require(":" in name and prefix not in self._rebound)
                codes_by_iri[self._expand_name(name)].append(code)
        require(codes_by_iri.keys() <= set(iris))
        return [self._select_attribute(codes_by_iri[iri]) for iri in iris]

    def convert_values(self, codes: Array, convert: Callable[[str], str]) -> Codes:
        """Convert attribute values, each distinct one once. The code -1 gives an empty string."""
        is_used = np.bincount(codes + 1, minlength=1)[1:] > 0
        names = map(convert, Codes(self._values.names, np.flatnonzero(is_used)).to_list())
        return Codes(["", *names], np.append(0, np.cumsum(is_used))[codes + 1])

    def has_value(self, attribute: Array, value: str) -> Array:
        codes = sort_unique(attribute[attribute >= 0]).tolist()
        return np.isin(attribute, [code for code in codes if self._values.names[code] == value])

    def inherit(self, attribute: Array) -> Array:
        """Give each element without a value that of its nearest ancestor with one."""
        if attribute.max() < 0:
            return attribute
        sources = np.where(attribute >= 0, np.arange(len(attribute)), self.elements.parents)
        for _ in range(int(self.elements.depths.max()).bit_length()):
            sources = sources[sources]
        inherited: Array = attribute[sources]
        return inherited

    def read_texts(self, leaves: Array) -> Texts:
        source = self.elements.contents.take(leaves)
        texts = Texts(source.pack(), compute_indptr(source.lengths + 1)[:-1], source.lengths)
        # Decode the texts with markup, control characters or bytes that are not ASCII, which are negative.
        is_special = (texts.buffer.view(np.int8) < ord(" ")) | (texts.buffer == ord("&")) | (texts.buffer == ord("<"))
        is_special[texts.starts + texts.lengths] = False
        rows = sort_unique(np.searchsorted(texts.starts, np.flatnonzero(is_special), side="right") - 1)
        strings = texts.take(rows).to_list()
        require(len(strings) == len(rows))  # Otherwise a text contains NUL.
        if not (marked := [row for row, text in enumerate(strings) if "&" in text or "<" in text or "\r" in text]):
            return texts
        expanded = Texts.from_strings(self._expand([strings[row] for row in marked], is_attribute=False))
        texts.starts[rows[marked]] = len(texts.buffer) + expanded.starts
        texts.lengths[rows[marked]] = expanded.lengths
        return texts._replace(buffer=np.concatenate([texts.buffer, expanded.buffer]))

    def _expand(self, texts: list[str], is_attribute: bool) -> list[str]:
        """Have the XML parser process the entities, comments, CDATA and line breaks in `texts`."""
        if is_attribute:
            items = "".join('<t a="{}"/>'.format(text.replace('"', "&quot;")) for text in texts)
        else:
            items = "".join(f"<t>{text}</t>" for text in texts)
        return [item.get("a", item.text or "") for item in xml.parse_tree(self._prolog + f"<r>{items}</r>".encode())]

    def _find_attributes(self, name_codes: list[int]) -> Array:
        return np.flatnonzero(np.isin(np.arange(len(self._names.names)), name_codes)[self._names.codes])

    def _select_attribute(self, name_codes: list[int]) -> Array:
        attribute = np.full(len(self.elements.parents), -1, dtype=np.int32)
        if name_codes:
            rows = self._find_attributes(name_codes)
            attribute[self._attribute_elements[rows]] = self._values.codes[rows]
            require(np.diff(self._attribute_elements[rows]) > 0)
        return attribute

    def _read_namespaces(self) -> None:
        """A prefix with one namespace is global. One that is rebound gets an array of its namespace by element."""
        prefixes = {code: name[6:] for code, name in enumerate(self._names.names) if name.partition(":")[0] == "xmlns"}
        rows = self._find_attributes(list(prefixes))
        bindings = decode_pairs(sort_unique(encode_pairs(self._names.codes[rows], self._values.codes[rows])))
        for code, value in zip(*bindings, strict=True):
            prefix, namespace = prefixes[code], self._values.names[value]
            if self._namespaces.setdefault(prefix, namespace) != namespace and prefix not in self._rebound:
                require(len(self._rebound) < _MAX_REBOUND_PREFIXES)
                self._rebound[prefix] = self.inherit(self._select_attribute([code]))

    def _expand_name(self, name: str) -> str:
        prefix, _, local = name.rpartition(":")
        require(bool(local and self._namespaces.get(prefix)))
        return self._namespaces[prefix] + local

    def _read_tags(self, tags: Codes) -> Array:
        """Return the index of each element's IRI in `tag_index`."""
        indices: Array = self.tag_index.lookup(list(map(self._expand_name, tags.names)))[tags.codes]
        for code, name in enumerate(tags.names):
            prefix, _, local = name.rpartition(":")
            if prefix in self._rebound:
                namespaces = self._rebound[prefix][rows := np.flatnonzero(tags.codes == code)]
                require(namespaces >= 0)
                indices[rows] = self.tag_index.lookup([self._values.names[n] + local for n in namespaces.tolist()])
        return indices
