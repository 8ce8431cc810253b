"""The concepts in one cell of an annotation table."""

import re

from ontosim.formats.cells import MISSING_VALUES
from ontosim.formats.lists import split_concept_list
from ontosim.ontology.model import Ontology

# Trinotate separates terms with backticks. A comma separates only after a bracketed id, as labels contain commas.
_split_items = re.compile(r"(?:[;|`\n]|(?<=\d[)\]]),)(?![^()\[\]]*[)\]])").split
# PANTHER writes "nucleus#GO:0005634".
_PANTHER_LABEL = re.compile(r"^.*#(?=GO:\d+$)")
# A collection of strings as Python, NumPy, JSON or R prints it, which is how data frames export one.
_QUOTED = r"""(?:'[^']*'|"[^"]*")"""
_match_printed_list = re.compile(rf"(?:[\[{{]|c?\()\s*(?:{_QUOTED},?\s*)*[\]}})]").fullmatch
_match_negation = re.compile(r"(?:no|not|excluded)[:\s]+(.+)|(.+?)\s*\((?:excluded|absent)\)", re.IGNORECASE).fullmatch


def split_annotation_cell(cell: str, ontology: Ontology) -> list[tuple[str, bool]]:
    """Return each concept name in `cell`, and whether the cell negates it, as "no Seizure" does."""
    if cell in ontology.numbers:
        return [(cell, False)]
    if _match_printed_list(cell):
        return [item for text in re.findall(_QUOTED, cell) for item in split_annotation_cell(text[1:-1], ontology)]
    is_plain_name = ontology.resolver.is_plain_name
    names = []
    for item in [cell] if is_plain_name(cell) else map(str.strip, _split_items(cell)):
        if item.casefold() not in MISSING_VALUES or is_plain_name(item):
            names += split_concept_list(_PANTHER_LABEL.sub("", item), ontology)
    # Some labels start with "No", and an id may follow them.
    negations = (None if is_plain_name(re.split(r"\s[(\[]", name)[0]) else _match_negation(name) for name in names)
    return [(m[1] or m[2], True) if m else (name, False) for name, m in zip(names, negations, strict=True)]
