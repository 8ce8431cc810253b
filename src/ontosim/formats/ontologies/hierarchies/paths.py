"""Hierarchies given as paths from the root: `A > B > C` in one cell, one column per level, or a depth per row."""

import re
from collections import Counter
from collections.abc import Sequence

from ontosim.errors import InputError
from ontosim.formats.cells import MISSING_VALUES
from ontosim.formats.ontologies.hierarchies.roles import Level
from ontosim.formats.ontologies.hierarchies.table import HierarchyTable
from ontosim.formats.tables import RawTable
from ontosim.ontology.identifiers import IS_A, normalize_identifier

type Path = tuple[str, ...]

_ARROWS = (" > ", "->", "»", "\u203a", "→")
_SEPARATORS = (*_ARROWS, ">", "::", " / ", "\\", "|", ";", "/")
_LIST_NAMES = ("category", "categories", "taxonomy")
_match_prefixed_path = re.compile(r"(\S+)\s+[-:]\s+(.+)|([\w.:-]*\d)[,;]\s*\"?(.+?)\"?").fullmatch


def has_arrow(text: str) -> bool:
    return any(arrow in text for arrow in _ARROWS)


def read_path_column(table: HierarchyTable) -> bool:
    _add_paths(table, _split_paths(table.use_cells("path") or [], is_declared=True) or [])
    return True


def read_unnamed_paths(table: HierarchyTable) -> bool:
    """Read one path per line, or the one column whose cells are paths."""
    columns = table.raw.columns
    for index, column in enumerate(columns):
        has_header = table.raw.has_header or bool(table.roles) or normalize_identifier(column[0]) in _LIST_NAMES
        ids, cells = _split_id_prefixes(column[has_header:]) if len(columns) == 1 else (None, column[has_header:])
        if paths := _split_paths(cells, is_declared=False):
            table.used_columns.add(index)
            table.roles = {role: indices for role, indices in table.roles.items() if index not in indices}
            if not has_header:
                table.read_first_row_as_data()
                table.roles = {"child": [1 - index]} if len(columns) == 2 else {}
            _add_paths(table, paths, ids)
            return True
    return False


def read_levels(table: HierarchyTable, levels: Sequence[Level]) -> bool:
    indices = {index for level in levels for index in level if index is not None}
    table.roles = {role: columns for role, columns in table.roles.items() if indices.isdisjoint(columns)}
    table.used_columns |= indices
    paths, id_by_path = _list_level_paths(table.body, levels)
    _add_paths(table, paths, id_by_path=id_by_path)
    return True


def read_depths(table: HierarchyTable) -> bool:
    names = table.roles.get("label") or table.roles.get("child")
    if "depth" not in table.roles or not names:
        return False
    if paths := _list_outline_paths(*(table.body.columns[index] for index in (table.roles["depth"][0], names[0]))):
        table.use_cells("depth")
        _add_paths(table, paths)
    return bool(paths)


def _split_paths(cells: list[str], is_declared: bool) -> list[Path] | None:
    """Return the segments of each cell. Unless the column `is_declared` to hold paths, return None if it does not."""
    separator = next((s for s in _SEPARATORS if 10 * sum(s in cell for cell in cells) >= len(cells)), None)
    paths = [tuple(filter(None, map(str.strip, cell.split(separator or _ARROWS[0])))) for cell in cells]
    if is_declared:
        return paths
    known, nested = set(paths), [path for path in paths if len(path) > 1]
    is_closed = 2 * sum(path[:-1] in known for path in nested) > len(nested)
    has_shared_roots = len({path[0] for path in nested}) < len(nested) == len(paths) and separator in (">", "/", "::")
    is_plausible = is_closed or (separator in _ARROWS and 3 * len(nested) >= len(paths)) or has_shared_roots
    return paths if is_plausible and not any("://" in cell for cell in cells) else None


def _split_id_prefixes(lines: list[str]) -> tuple[list[str] | None, list[str]]:
    """Separate the ids from lines such as `3 - A > B` or `id : A > B`, if every line has one."""
    matches = list(filter(None, map(_match_prefixed_path, lines)))
    ids = [match[1] or match[3] for match in matches]
    if len(matches) < len(lines) or 2 * len(set(ids)) <= len(ids):
        return None, lines
    return ids, [match[2] or match[4] for match in matches]


def _list_outline_paths(cells: list[str], names: list[str]) -> list[Path] | None:
    """Return the paths of an outline in which each row follows its parent, or None if the depths are not such."""
    if not all(map(str.isdecimal, cells)):
        return None
    depths = [int(cell) - int(cells[0]) for cell in cells]
    paths: list[Path] = [()]
    for depth, name in zip(depths, names, strict=True):
        if not 0 <= depth <= len(paths[-1]):
            return None
        paths.append((*paths[-1][:depth], name))
    # Rows that are sorted by depth do not show their parents, unless each has only one candidate.
    is_ambiguous = depths == sorted(depths) and any(n > 1 for depth, n in Counter(depths).items() if depth < depths[-1])
    return None if is_ambiguous else paths[1:]


def _list_level_paths(body: RawTable, levels: Sequence[Level]) -> tuple[list[Path], dict[Path, str]]:
    """Return each row's path and the id of each path that has one. Leading empty cells repeat the row above."""
    paths, ids = [], dict[Path, str]()
    previous: list[tuple[str, str]] = []
    for row in range(len(body.line_numbers)):
        nodes = [(body.columns[label][row], "" if id_ is None else body.columns[id_][row]) for label, id_ in levels]
        nodes = [
            ("", "") if label.casefold() in MISSING_VALUES - {"none"} and not id_ else (label or id_, id_)
            for label, id_ in nodes
        ]
        first = next((position for position, (label, _) in enumerate(nodes) if label), None)
        if first is None or (first and not previous):
            raise InputError(f"The row on {body.format_location(row)} has no top level. Fill it in or remove the row.")
        previous, path = [*previous[:first], *nodes[first:]], tuple[str, ...]()
        for label, id_ in previous:
            # Wide tables pad a short branch by repeating its last node.
            if label and not (path[-1:] == (label,) and ids.get(path, "") == id_):
                path += (label,)
                if id_ and ids.setdefault(path, id_) != id_:
                    path = (*path[:-1], f"{label}\0{id_}")  # A sibling with the same label.
                    ids[path] = id_
        paths.append(path)
    # Codes that are unique only among siblings are qualified by their ancestors' codes.
    if len({(id_, len(path), path[-1]) for path, id_ in ids.items()}) > len(set(ids.values())):
        ids = {path: ".".join(ids.get(path[: n + 1], path[n]) for n in range(len(path))) for path in ids}
    return paths, ids


def _add_paths(
    table: HierarchyTable, paths: list[Path], ids: list[str] | None = None, id_by_path: dict[Path, str] | None = None
) -> None:
    """Add a concept for every path and each of its prefixes. Equal labels under different parents stay distinct."""
    blanks = [""] * len(paths)
    ids, labels = ids or table.use_cells("child") or blanks, table.use_cells("label") or blanks
    self_count = sum(path[-1:] in ((label,), (id_,)) for path, label, id_ in zip(paths, labels, ids, strict=True))
    if 2 * self_count <= len(paths):  # With labels, these paths list only the ancestors.
        paths = [(*path, label) if label else path for path, label in zip(paths, labels, strict=True)]
    id_by_path = _assign_ids(table.body, paths, ids, id_by_path or {})
    table.ids = [id_ or id_by_path[path] for path, id_ in zip(paths, ids, strict=True)]
    nodes = [*((id_, path) for path, id_ in id_by_path.items()), *zip(table.ids, paths, strict=True)]
    label_by_id = {id_: path[-1].partition("\0")[0] for id_, path in nodes}
    label_by_id |= {id_: label for id_, label in zip(table.ids, labels, strict=True) if label}
    table.other_concepts += label_by_id
    table.edges += dict.fromkeys((id_, id_by_path[path[:-1]], IS_A) for id_, path in nodes if len(path) > 1)
    table.texts += [("label", "", id_, label) for id_, label in label_by_id.items()]
    full_paths = ((id_, " > ".join(path)) for path, id_ in id_by_path.items() if len(path) > 1)
    table.texts += [("alt_id", "", id_, text) for id_, text in full_paths if text != id_]


def _assign_ids(body: RawTable, paths: list[Path], ids: list[str], id_by_path: dict[Path, str]) -> dict[Path, str]:
    """Without an id, a path or prefix is identified by its label if that is unique, and otherwise by its full text."""
    prefixes = dict.fromkeys(path[:n] for path in paths for n in range(1, len(path)))
    for row, (path, id_) in enumerate(zip(paths, ids, strict=True)):
        if not path:
            raise InputError(f"The path on {body.format_location(row)} is empty. Fill it in or remove the row.")
        if id_ and id_by_path.setdefault(path, id_) != id_ and path in prefixes:
            raise InputError(
                f"The path on {body.format_location(row)} is also that of {id_by_path[path]!r}. Change one."
            )
    all_paths = prefixes | dict.fromkeys(paths)
    name_counts = Counter(path[-1] for path in all_paths) + Counter({*id_by_path.values(), *ids})
    return {
        path: id_by_path.get(path) or (path[-1] if name_counts[path[-1]] == 1 else " > ".join(path))
        for path in all_paths
    }
