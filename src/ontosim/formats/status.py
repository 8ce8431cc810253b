"""Yes/no and status columns, which state whether a row holds."""

import re

import numpy as np

from ontosim._core.arrays import Array
from ontosim.errors import InputError
from ontosim.formats.cells import MISSING_VALUES
from ontosim.formats.tables import RawTable
from ontosim.ontology.identifiers import normalize_identifier

STATUS_ROLE, NEGATED_ROLE = "status", "excluded"

_MAX_FLAG_VALUES = 30  # A column with more distinct values is text, in which "no" may be a gene symbol.

# The meaning of these answers depends on the name of their column.
_ANSWERS = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "x", "+", "✓", "✔", "ja", "oui", "sí"), True)
_ANSWERS |= dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "✗", "✘", "nein", "non"), False)
_ANSWERS |= {"pass": True, "passed": True, "fail": False, "failed": False}
# These statuses mean the same in any column.
_POSITIVE_WORDS = (
    *("present", "observed", "include", "included", "positive", "confirmed", "affected", "reported", "found", "seen"),
    *("accept", "accepted", "approve", "approved", "correct", "valid", "ok", "relevant", "related", "keep", "active"),
    "similar",
)
_NEGATIVE_WORDS = (
    *("not", "absent", "exclude", "excluded", "negated", "negative", "ruled out", "denied", "refuted", "unaffected"),
    *("reject", "rejected", "decline", "declined", "incorrect", "wrong", "invalid", "irrelevant", "unrelated"),
    *("inactive", "dissimilar"),
)
_STATUSES = dict.fromkeys(_POSITIVE_WORDS, True) | dict.fromkeys(_NEGATIVE_WORDS, False)
_STATUSES |= {f"not {word}": False for word in _POSITIVE_WORDS}

# Opposites that may be a status, but may also be a strand, a direction or a tissue.
_OPPOSITES = {"+": "-", "1": "-1", "abnormal": "normal", "yes": "no", "true": "false"}
# Statuses that describe curation, and never negate a row.
_CURATION_STATUSES = {
    "reviewed",
    "unreviewed",
    "curated",
    "predicted",
    "inferred",
    "validated",
    "provisional",
    "current",
}
_match_negation = re.compile(r"absent|excluded|negated|ruled out|not (present|observed)").fullmatch

_match_positive_name = re.compile(
    r"(is|was)?(present|observed|included?|related|relevant|relevance|similar|keep|use|selected|approved|accept(ed)?"
    r"|correct|valid|confirmed|active|match)|decision|verdict"
    r"|(phenotype|term|feature|finding|concept|review|mapping)?(status|presence)"
    r"|has(phenotype|term|feature|finding|concept|symptom)|(phenotype|term|feature|finding)(present|observed)"
).fullmatch
_match_negative_name = re.compile(
    r"(is|was|phenotype|term|feature|finding)?"
    r"(excluded?|negated|negation|absent|not|not(present|observed)|ruledout|denied|rejected|ignored?|skip)"
).fullmatch


def parse_flag(cell: str, is_negative: bool = False) -> bool | None:
    """Return True for yes, present, approved and the like, False for their opposites, and None for other text.

    In a column that `is_negative`, such as `excluded`, yes and no are inverted.
    """
    key = _normalize_cell(cell)
    return _ANSWERS[key] != is_negative if key in _ANSWERS else _STATUSES.get(key)


def is_negative_name(name: str) -> bool:
    return bool(_match_negative_name(normalize_identifier(name)))


def is_status_name(name: str) -> bool:
    key = normalize_identifier(name)
    return bool(_match_positive_name(key) or _match_negative_name(key))


def is_flag_column(cells: list[str], accepts_digits: bool = False) -> bool:
    """Return whether most cells are answers or statuses, and one is negative. A column of only F may be the sex."""
    values = set(cells)
    keys = (
        {key for key in map(_normalize_cell, values) if key not in MISSING_VALUES}
        if len(values) < _MAX_FLAG_VALUES
        else set()
    )
    flags = {key for key in keys if parse_flag(key) is not None}
    if any(len(key) == 1 or key[0].isdigit() for key in flags):
        is_pair = flags == keys and len(set(map(parse_flag, flags))) == 2
        return is_pair and (accepts_digits or not any(key[0].isdigit() for key in keys))
    return 2 * len(flags) >= len(keys) and False in map(parse_flag, flags)


def find_ambiguous_row(cells: list[str], name: str, is_strict: bool) -> int | None:
    """Return a row that a column without a role may negate, or None if there is no such row.

    `is_strict` is for assertions, such as findings and judgments, which a negation reverses instead of removing.
    """
    keys = {cell: _normalize_cell(cell) for cell in dict.fromkeys(cells)}
    values = set(keys.values())
    ambiguous = {value for value in values if parse_flag(value) is False} if is_flag_column(cells, is_strict) else set()
    if is_strict:
        ambiguous |= set(filter(_match_negation, values))
        if len(values) < _MAX_FLAG_VALUES:
            ambiguous |= {
                no
                for yes, no in _OPPOSITES.items()
                if {yes, no} <= values and (yes.isalpha() or len(values - {""}) == 2)
            }
        if is_status_name(name):
            ambiguous |= values - MISSING_VALUES - _CURATION_STATUSES
    return next((cells.index(cell) for cell, key in keys.items() if key in ambiguous), None)


def parse_status_column(body: RawTable, index: int, name: str, role: str | None = None) -> Array | None:
    """Return whether each row holds according to a column called `name`, or None if it is not a status column.

    `role` is the user's declaration that it is one: `STATUS_ROLE`, or `NEGATED_ROLE` if "yes" excludes a row.
    """
    cells, key = body.columns[index], normalize_identifier(name)
    keys = {cell: _normalize_cell(cell) for cell in dict.fromkeys(cells)}
    values = set(keys.values()) - MISSING_VALUES
    if role is None and (key == "qualifier" or any(value.startswith("not|") for value in values)):
        return _map_cells(cells, {cell: _STATUSES.get(key.split("|")[0], True) for cell, key in keys.items()})
    is_negative = role == NEGATED_ROLE if role else bool(_match_negative_name(key))
    if not (role or is_status_name(name)):
        if values & _ANSWERS.keys() or not is_flag_column(cells):
            return None  # Without a known column name, the meaning of "yes" is unknown.
    elif role is None and not is_negative and all(parse_flag(value) is None for value in values):
        return None
    flags = {cell: parse_flag(cell, is_negative) for cell in keys}
    answers = {_ANSWERS[value] for value in values if value in _ANSWERS}
    for cell in (cell for cell, key in keys.items() if key in MISSING_VALUES):
        # An empty cell means the opposite of the marked ones, and is undecided if they have both answers.
        if cell == "-" and "+" in values:
            flags[cell] = is_negative
        elif is_negative or not answers:
            flags[cell] = True
        elif len(answers) == 1:
            flags[cell] = True not in answers
    for cell in (cell for cell, flag in flags.items() if flag is None):
        raise InputError(
            f"{cell!r} on {body.format_location(cells.index(cell))} does not state whether the row holds. "
            f"Write yes, no, present or excluded, or pass --column ignore={name or index + 1}."
        )
    return _map_cells(cells, flags)


def _normalize_cell(cell: str) -> str:
    return " ".join(cell.casefold().replace("_", " ").split()).replace("ruled-out", "ruled out").replace("not-", "not ")


def _map_cells(cells: list[str], flags: dict[str, bool] | dict[str, bool | None]) -> Array:
    return np.array(list(map(flags.__getitem__, cells)), dtype=bool)
