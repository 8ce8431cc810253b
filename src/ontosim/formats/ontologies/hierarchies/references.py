"""Resolve the cells that refer to other rows: by id, label or path, in lists, or within class expressions."""

import re
from functools import cached_property

from ontosim.errors import InputError
from ontosim.formats.cells import MISSING_VALUES, match_id
from ontosim.formats.ontologies.hierarchies.table import HierarchyTable
from ontosim.ontology.axioms import THING
from ontosim.ontology.identifiers import normalize_text

_TOP_CLASSES = (THING, "owl:Thing")
_NUMBERED_ROOT_MARKERS = ("0", "0.0", "-1", "-1.0")
_TERM = r"(?:'[^']+'|<?[^\s()']+>?)"
_match_existential = re.compile(rf"\(?({_TERM}) some ({_TERM})\)?").fullmatch
_match_expression = re.compile(
    rf"\(*(?:inverse ?\(?{_TERM}\)?|{_TERM}) (?:some|only|value|(?:min|max|exactly) \d+)\b"
).match
_match_placeholder = re.compile(
    r"(?i)[-\u2013\u2014]+|nil|n\.a\.?|no parent|[(\[<](none|null|nil|blank|empty|root|n/?a)[)\]>]"
).fullmatch
_match_integer = re.compile(r"0*(\d+)(?:\.0)?").fullmatch
_match_labeled_id = re.compile(r".* [(\[](\S+)[)\]]").fullmatch


class ReferenceResolver:
    def __init__(self, table: HierarchyTable, labels: list[str] | None, accepts_root_numbers: bool) -> None:
        """With `accepts_root_numbers`, a parent of 0 or -1 that matches no row marks a root."""
        self._table, self._id_set = table, set(table.ids)
        self._root_markers = _TOP_CLASSES + (_NUMBERED_ROOT_MARKERS if accepts_root_numbers else ())
        self._name_columns = [table.ids, *([labels] if labels else [])]
        self.unmatched: dict[str, int] = {}
        """The first row of each parent that matches no row."""
        self._row = 0
        self.skipped_expressions: list[str] = []

    def resolve_cell(self, cell: str, row: int, relation: str) -> list[tuple[str, str]]:
        """Return the (relation, parent id) pairs of a cell. A root has none."""
        if cell in self._id_set:
            return [(relation, cell)]
        edges, self._row = [], row
        for name in self._split_cell(cell):
            if (parent := self._find_row_id(name)) is not None:
                edges.append((relation, parent))
            elif name.casefold() in MISSING_VALUES or _match_placeholder(name) or name in self._root_markers:
                continue
            elif _is_expression(name):
                if restriction := _match_existential(name):
                    link, filler = (term.strip("'<>") for term in restriction.groups())
                    edges.append((link, self._find_row_id(filler) or filler))
                else:
                    self.skipped_expressions.append(name)
            else:
                parent = re.sub(r"^(\d+)\.0$", r"\1", name) if self._has_integer_ids else name
                self.unmatched.setdefault(parent, row)
                edges.append((relation, parent))
        return edges

    def _split_cell(self, cell: str) -> list[str]:
        if not re.search(r"[|;,\s]", cell) or self._find_row_id(cell) is not None:
            return [cell]
        if is_list := re.fullmatch(r"\[(.*)\]|\{(.*)\}", cell):  # As Python and PostgreSQL print one.
            cell = is_list[1] or is_list[2] or ""
        for separator in "|\n;, ":
            parts = [part.strip() for part in cell.split(separator) if part.strip()]
            parts = [part.strip("'\"") for part in parts] if is_list else parts
            is_known = (self._find_row_id(part) is not None or (match_id(part) and "," not in part) for part in parts)
            if (separator in cell or is_list) and ((separator in "|\n" and separator in cell) or all(is_known)):
                return parts
        return [cell]

    def _find_row_id(self, name: str) -> str | None:
        if name in self._id_set:
            return name
        if name.casefold() in MISSING_VALUES:
            return None
        labeled_id = _match_labeled_id(name)
        for key in (name, " " + _make_normalized_key(name), labeled_id and labeled_id[1], name.rpartition(" > ")[2]):
            matches = self._ids_by_name.get(key or "", ())
            if len(matches) > 1:
                raise InputError(
                    f"{name!r} could be {' or '.join(map(repr, matches))}. "
                    f"Write its id on {self._table.body.format_location(self._row)}."
                )
            if matches:
                return next(iter(matches))
        return None

    @cached_property
    def _has_integer_ids(self) -> bool:
        return all(map(str.isdecimal, self._id_set))

    @cached_property
    def _ids_by_name(self) -> dict[str, dict[str, None]]:
        """The leading space distinguishes normalized keys from exact names."""
        ids_by_name: dict[str, dict[str, None]] = {}
        for column in self._name_columns:
            for name, row_id in dict.fromkeys(zip(column, self._table.ids, strict=True)):
                for key in (name, " " + _make_normalized_key(name)) if name else ():
                    ids_by_name.setdefault(key, {})[row_id] = None
        return ids_by_name


def _make_normalized_key(name: str) -> str:
    """Ignore case, quotes, and what a spreadsheet or data frame does to integers: 007 and 7.0 are 7."""
    number = _match_integer(name)
    return number[1] if number else normalize_text(name.strip("'<>"))


def _is_expression(name: str) -> bool:
    """Plain labels contain words such as "some" and "and", so require ids or Manchester syntax's quotes."""
    terms = re.findall(r"[^\s()]+", name)
    has_entities = "'" in name[:3] or any(map(match_id, terms)) or bool(re.match(r"\(*[a-z]+[_A-Z]\w* ", name))
    return has_entities and bool(_match_expression(name) or {"and", "or", "not"}.intersection(terms))
