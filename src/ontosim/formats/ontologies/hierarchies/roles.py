"""Assign the columns of a hierarchy table to roles."""

import re
from typing import NamedTuple

from ontosim.formats.cells import MISSING_VALUES
from ontosim.formats.overrides import IGNORE_ROLE
from ontosim.formats.status import NEGATED_ROLE
from ontosim.formats.tables import RawTable
from ontosim.ontology.identifiers import normalize_identifier

_ID = "(?:id|ids|code|codes|uri|iri|key|curie|identifier|number|no)"
_LABEL = "(?:label|name|title)"
_THING = "(?:class|concept|term|category|node|topic|item|taxon|tax|type|unique|entity|code)"
_PARENT = "(?:parents?|super(?:class|category|type|concept)(?:es|s)?|broader|isa|subclassof|childof|hypernyms?)"
_CHILD = "(?:child|subclass|narrower|hyponym)"

# For each role, patterns of normalized column names in order of preference. Earlier roles choose first.
_PATTERNS = {
    "parent": (
        rf"{_PARENT}{_THING}?{_ID}\d*|{_ID}{_PARENT}|pid",
        rf"(?:direct|primary|skos|rdfs)?{_PARENT}{_THING}?\d*",
        rf"parent\w*{_ID}",
        rf"(?:object|target){_ID}?",
        rf"{_PARENT}{_THING}?{_LABEL}s?\d*",
    ),
    "parent_label": (rf"(?:{_PARENT}{_THING}?|object|target){_LABEL}|{_PARENT}{_THING}?",),
    "children": (r"children|subclasses|subcategories|(?:skos)?narrower(?:terms?|concepts?)",),
    "part_of": (r"partof(?:id)?",),
    "relation": (r"(?:relation|relationship|predicate)(?:id|type)?|edgetype",),
    "replaced_by": (r"(?:term)?replacedby(?:id)?|replacement|supersededby",),
    "alt_id": (r"(?:alt|alternative|secondary|old)ids?",),
    "xref": (r"(?:has)?(?:db)?(?:xrefs?|crossreferences?)\d*",),
    "synonym": (
        r"(?:has)?(?:exact)?(?:synonyms?|alias(?:es)?|aka|(?:alt|alternative|alternate|other)(?:label|name|term)s?)\d*",
    ),
    "obsolete": (r"(?:is|owl)?(?:obsolete|deprecated|retired|inactive|deleted|archived)",),
    "status": (r"(?:is)?(?:active|valid|current|enabled|approved)|(?:concept|term)?status",),
    "language": (r"lang|language|locale",),
    "path": (r"(?:full|category|taxonomy|tree)?(?:path|breadcrumbs?|lineage)|hierarchy|fullname",),
    "code": (r"(?:tree|outline)(?:number|code)s?",),
    "depth": (r"level|depth|tier",),
    "child": (
        rf"{_CHILD}{_ID}",
        _CHILD,
        "id",
        rf"{_THING}{_ID}",
        "class|concept|term",
        "code|notation",
        _ID,
        rf"(?:subject|source){_ID}?",
    ),
    "label": (
        rf"(?:{_CHILD}|subject|source){_LABEL}",
        rf"(?:skos)?pref(?:erred)?(?:{_LABEL}|term)",
        rf"(?:rdfs)?label|name|title|{_THING}{_LABEL}",
        rf"{_CHILD}|class|concept|term",
    ),
    "definition": (r"(?:skos)?definitions?|def", r"descriptions?|scopenote|comments?"),
}
_REPEATABLE_ROLES = ("synonym", "xref")
_match_extra_parent = re.compile(rf"(?:second|secondary|third|other|additional|alt)?{_PARENT}\d*{_ID}?\d*").fullmatch

# Level names without a number, from broad to narrow within each scheme.
_RANKS = (
    "domain|kingdom|phylum|order|genus|species|segment|family|class|commodity|brick|section|division|group|sector|industry"
    "|industrygroup|chapter|block|department|category|topic|theme|field|discipline|type|continent|region|country|state|city"
    "|item|product"
)
_match_level_name = re.compile(
    rf"(?P<level>(?:level|lvl|l|tier|cat|category|categorylevel|rank)(?P<number>\d+)|(?:main|major|minor|top|unit|sub|product|item)*(?:{_RANKS}))"
    rf"(?:(?P<id>{_ID})|(?P<label>{_LABEL}|description))?"
).fullmatch


class Level(NamedTuple):
    """The column indices of one level."""

    label: int
    id: int | None = None


def assign_named_roles(table: RawTable) -> dict[str, list[int]]:
    """Return the columns of each role, by the user's overrides, a known export, or the names in the first row."""
    roles = table.find_explicit_columns([*_PATTERNS, "id", "level", NEGATED_ROLE])
    if "id" in roles:
        roles.setdefault("child", roles.pop("id"))
    explicit = set(roles)
    keys = dict(enumerate(map(normalize_identifier, table.get_row(0))))

    def find_columns(pattern: str) -> list[int]:
        assigned = {index for indices in roles.values() for index in indices}
        return [index for index, key in keys.items() if index not in assigned and re.fullmatch(pattern, key)]

    for role, patterns in _PATTERNS.items():
        if role == "child" and re.match("object|target", keys.get(roles.get("parent", [-1])[0], "")):
            patterns = (rf"(?:subject|source){_ID}?", *patterns)  # An `id` column then numbers the edges.
        if role not in roles and (indices := next(filter(None, map(find_columns, patterns)), [])):
            roles[role] = indices if role in _REPEATABLE_ROLES else indices[:1]
        if role == "parent" and role in roles and role not in explicit:
            first_key = keys[roles[role][0]]
            roles[role] += [
                i
                for i in find_columns(".*")
                if _match_extra_parent(keys[i])
                and (
                    keys[i] == first_key
                    or not re.fullmatch(f"{_PARENT}{_ID}?", keys[i])
                    or (re.search(r"\d", first_key) is not None)
                )
            ]
    if "parent" not in roles and keys.get(roles.get("child", [-1])[0]) == "narrower":  # As in `term, narrower`.
        roles["children"] = roles.pop("child")
    # A name such as `dept_id` or `NAICS title` counts if it is the only one of its kind.
    for role, pattern in (("child", rf"(?!parent)\w+{_ID}"), ("label", rf"(?!parent)\w+{_LABEL}")):
        if role not in roles and len(indices := find_columns(pattern)) == 1:
            roles[role] = indices
    if "label" not in roles and keys.get(roles.get("definition", [-1])[0]) == "description":
        roles["label"] = roles.pop("definition")
    return roles


def find_levels(table: RawTable, roles: dict[str, list[int]]) -> list[Level]:
    """Return the level columns from broad to narrow, or nothing if there are fewer than two."""
    if "level" in roles:
        return list(map(Level, roles["level"]))
    matches_by_level: dict[str, dict[int, re.Match[str]]] = {}
    for index, name in enumerate(table.get_row(0)):
        if index not in roles.get(IGNORE_ROLE, ()) and (match := _match_level_name(normalize_identifier(name))):
            matches_by_level.setdefault(match["level"], {})[index] = match
    levels = {}
    for name, matches in matches_by_level.items():
        # Beside `Family Name`, `Family` is the id. Beside `Family Code`, it is the label.
        indices = sorted(matches, key=lambda index: bool(matches[index]["id"]) - bool(matches[index]["label"]))
        levels[name] = Level(indices[0], indices[-1] if len(indices) > 1 else None)
    names = list(levels)
    if numbered := {name: int(name.lstrip("abcdefghijklmnopqrstuvwxyz")) for name in names if name[-1].isdigit()}:
        names = sorted(numbered, key=numbered.__getitem__)
    elif len({name.replace("sub", "") for name in names}) == 1:
        names.sort(key=len)
    elif all(all(table.columns[level.label]) for level in levels.values()):
        names.sort(key=lambda name: len(set(table.columns[levels[name].label])))
    return [levels[name] for name in names] if len(names) > 1 else []


def infer_parent_roles(table: RawTable) -> tuple[dict[str, list[int]], bool] | None:
    """Find the child and parent columns by content. Return the roles, and whether the first row is a header."""
    columns = table.columns
    is_first_row_linked = any(column[0] and column[0] in other[1:] for column in columns[:2] for other in columns[:2])
    if len(columns) == 2 and is_first_row_linked and not table.has_header:
        return {"child": [0], "parent": [1]}, False
    candidates = []
    for child, ids in enumerate(map(set, columns)):
        for parent, cells in enumerate(columns if len(ids) == len(columns[child]) and "" not in ids else ()):
            present = [cell.removesuffix(".0") for cell in cells[1:] if cell.casefold() not in MISSING_VALUES]
            if (
                parent != child
                and 0 < len(present) < len(cells) - (cells[0].casefold() not in MISSING_VALUES)
                and ids.issuperset(present)
            ):
                candidates.append((child, parent))
    if len(candidates) != 1:
        return None
    ((child, parent),) = candidates
    roles = {"child": [child], "parent": [parent]}
    if len(columns) == 3:
        roles["label"] = [3 - child - parent]
    first_parent = columns[parent][0].removesuffix(".0")
    return roles, table.has_header or not (first_parent.casefold() in MISSING_VALUES or first_parent in columns[child])
