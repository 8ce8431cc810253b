"""MSigDB's names of GO and HPO gene sets, such as GOBP_G_PROTEIN_COUPLED_RECEPTOR_SIGNALING_PATHWAY."""

import re
from collections.abc import Callable
from functools import cache

from ontosim.ontology.model import Ontology

match_set_name = re.compile(r"(?:GO(BP|MF|CC)?|HP)_(?=.*[A-Z])").match

_ASPECTS = {"BP": "biological_process", "MF": "molecular_function", "CC": "cellular_component"}
_find_words = re.compile(r"[A-Z0-9]+").findall


def make_set_name_parser(ontology: Ontology) -> Callable[[str], str | None]:
    """Return a function from a set name to the id of the one concept with that label, or None.

    MSigDB writes labels in upper case with `_` for punctuation. Synonyms are not used: without its commas, one
    concept's label can equal another's synonym.
    """

    @cache
    def index_labels() -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for index, label in enumerate(ontology.labels[: len(ontology)]):
            for spelling in {label, label.replace("+", " plus ")}:
                indices.setdefault("_".join(_find_words(spelling.upper())), []).append(index)
        return indices

    def parse_set_name(name: str) -> str | None:
        if not (prefix := match_set_name(name)):
            return None
        matches = index_labels().get("_".join(_find_words(name[prefix.end() :].upper())), [])
        if len(matches) > 1 and (aspect := _ASPECTS.get(prefix[1])) in ontology.aspects:
            matches = [index for index in matches if ontology.aspects[ontology.taxonomy.aspect[index]] == aspect]
        return ontology.names[matches[0]] if len(matches) == 1 else None

    return parse_set_name
