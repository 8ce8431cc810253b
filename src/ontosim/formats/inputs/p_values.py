"""Find and parse the p-value columns of a table."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim.errors import InputError
from ontosim.formats.cells import MISSING_VALUES, parse_number
from ontosim.formats.tables import RawTable
from ontosim.ontology.identifiers import split_words

# Patterns for the concatenated words of a column name, in priority order.
_P_VALUE = "p(val(ue)?s?)?"
_KINDS = (
    rf"(adj(usted)?|corr(ected)?){_P_VALUE}|{_P_VALUE}(adj(ust(ed)?)?|corr(ected)?)",
    r"p?fdr(bh|by)?|benjamini(hochberg)?|bh|falsediscoveryrate",
    r"q(val(ue)?s?)?|p?(bonferroni|holm|sidak)",
    rf"(raw|nom)?{_P_VALUE}|puncorrected",
    # topGO's columns are named by the user, usually after the algorithm or the test.
    r"(weight(01)?|elim|lea|parentchild|topgo)(fisher|fis|ks)?",
    r"classic(fisher|fis|ks)?|(result)?(fisher|ks)|result1",
)
# Words that distinguish tests or corrections, in priority order. Columns that differ otherwise are conditions.
_TESTS = (
    *("weight", "elim", "lea", "parent", "parentchild", "classic", "fisher", "ks", "binom", "binomial", "hyper"),
    *("term", "group", "fdr", "bh", "benjamini", "holm", "bonferroni"),
)
# goseq also tests under-representation, and Enrichr has "old" columns that are all 0.
_EXCLUDED_WORDS = {"old", "under", "rank", "cutoff", "threshold", "fold"}
_LOGARITHM = re.compile(r"\b(?:(?:negative|neg|minus|m|n) ?)?(?:log ?(10|2)?|(ln))(?= |$|p|q|fdr|adj)(?: of\b)?")
_MAX_PATTERN_WORDS = 4


class _Match(NamedTuple):
    kind: int
    is_logarithm: bool
    has_qualifier: bool  # Whether the name has words besides those of its kind.
    tests: list[int]
    words: str  # Those that matched.


def find_p_value_columns(body: RawTable, names: Sequence[str], excluded: Collection[int] = ()) -> list[int]:
    """Return the best p-value column by its name, or several if they are conditions, such as padj_up and padj_down."""
    matches = {}
    for index, name in enumerate(names):
        if index not in excluded and (match := _match_name(name, body.columns[index])):
            values = (parse_number(_strip_bound(cell)) for cell in body.columns[index])
            if any(x is not None and (0 <= x <= 1 or (match.is_logarithm and x == x)) for x in values):
                matches[index] = match
    if not matches:
        return []
    best = min(matches.values(), key=lambda match: match[:-1])
    return [index for index, match in matches.items() if match == best]


def is_probability_column(cells: Sequence[str]) -> bool:
    values = [parse_number(_strip_bound(cell)) for cell in cells if cell]
    return bool(values) and all(value is not None and 0 <= value <= 1 for value in values)


def parse_p_values(body: RawTable, cells: list[str], name: str) -> Array:
    """Parse `cells`, one per row of `body`. If `name` says that they are logarithms, of either sign, invert that."""
    values = body._replace(columns=[list(map(_strip_bound, cells))]).parse_numbers(0)
    if logarithm := _find_logarithm(name, cells):
        base = np.e if logarithm[2] else float(logarithm[1] or 10)
        p_values: Array = base ** -np.abs(values)
        return p_values
    for row in np.flatnonzero((values < 0) | (values > 1)).tolist():
        raise InputError(
            f"{cells[row]!r} on {body.format_location(row)} is not a p-value between 0 and 1. Correct it, put 'log' "
            "in the name of a column of logarithms, or name another column with --p-value."
        )
    return np.where([cell.startswith("<") for cell in cells], np.nextafter(values, 0), values)


def format_condition_names(names: Sequence[str]) -> list[str]:
    """Return the part of each p-value column's name that differs from the others'."""
    parts = [re.findall(r"[^\W_]+", name) for name in names]
    shared = set(parts[0]).intersection(*parts)
    conditions = [" ".join(word for word in words if word not in shared) for words in parts]
    return conditions if len(set(conditions) - {""}) == len(names) else list(names)


def _normalize_name(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", split_words(name).casefold()))


def _find_logarithm(name: str, cells: Sequence[str]) -> re.Match[str] | None:
    """ln p is never positive, so an unsigned "ln" above probabilities is another word, such as a condition's name."""
    logarithm = _LOGARITHM.search(_normalize_name(name))
    if logarithm and logarithm[0] == "ln" and not re.search(r"(?i)(?<!\w)[-\u2212] ?ln", name):
        return None if is_probability_column([c for c in cells if c.casefold() not in MISSING_VALUES]) else logarithm
    return logarithm


def _match_name(name: str, cells: Sequence[str]) -> _Match | None:
    text, is_logarithm = _normalize_name(name), _find_logarithm(name, cells) is not None
    words = (_LOGARITHM.sub(" ", text) if is_logarithm else text).split()
    if _EXCLUDED_WORDS.intersection(words):
        return None
    ngrams = ["".join(words[i : i + n]) for n in range(_MAX_PATTERN_WORDS, 0, -1) for i in range(len(words) - n + 1)]
    stems = {word.rstrip("0123456789") for word in words}
    tests = [*(rank for rank, test in enumerate(_TESTS) if test in stems), len(_TESTS)]
    for kind, pattern in enumerate(_KINDS):
        if matched := next(filter(re.compile(pattern).fullmatch, ngrams), ""):
            return _Match(kind, is_logarithm, matched != "".join(words), tests, matched)
    return None


def _strip_bound(cell: str) -> str:
    return cell.removeprefix("<").lstrip()
