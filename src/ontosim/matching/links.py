"""Entity pairs linked by ids, cross-references or matched individuals."""

import re
from collections import Counter
from functools import cache
from itertools import compress
from math import sqrt
from typing import NamedTuple

import numpy as np

from ontosim._core.arrays import Array
from ontosim.formats.ontologies.readers import DEFAULT_BASE_IRI
from ontosim.matching.entities import Entities, Pair
from ontosim.matching.parameters import PARAMETERS
from ontosim.ontology.identifiers import compress_iri, get_local_name, is_iri, normalize_identifier
from ontosim.text.vectors import multiply_sparse

SAME_ID_STRENGTH = 1.0

_PREFIXED_LOCAL_NAME = re.compile(r"([A-Za-z]{2,})_([A-Z]?\d{3,})")
_RELEASE_DATE = re.compile(r"(_\d{2,4}){3}$")
# Databases that OBO ontologies commonly refer to under several prefixes.
_PREFIX_SYNONYMS = {
    **{"msh": "mesh", "umlscui": "umls", "mim": "omim", "nci": "ncit", "ordo": "orphanet", "orpha": "orphanet"},
    **{"snomedctus": "snomedct", "sctid": "snomedct"},
}


class IdentifierLink(NamedTuple):
    strength: float
    reason: str


def find_identifier_links(source: Entities, target: Entities) -> dict[Pair, IdentifierLink]:
    """Return the strongest link of each pair of entities of the same kind."""
    source_ids, target_ids = _index_ids(source), _index_ids(target)
    references = _list_xrefs(source), _list_xrefs(target)
    # Most xrefs point into databases that the other ontology never mentions.
    source_prefixes, target_prefixes = (
        _find_prefixes([*ids, *texts]) for ids, (texts, _) in zip((source_ids, target_ids), references, strict=True)
    )
    source_xrefs, target_xrefs = (
        _index_xrefs(*references[0], target_prefixes),
        _index_xrefs(*references[1], source_prefixes),
    )
    links = _link_shared_xrefs(source_xrefs, target_xrefs)
    for name, entity in source_ids.items() if target_xrefs.entities else ():
        if (other := target_xrefs.entities.get(_make_xref_key(name))) is not None:
            links[entity, other] = IdentifierLink(PARAMETERS.direct_xref_strength, f"the target refers to {name}")
    for name, entity in target_ids.items() if source_xrefs.entities else ():
        if (other := source_xrefs.entities.get(_make_xref_key(name))) is not None:
            links[other, entity] = IdentifierLink(PARAMETERS.direct_xref_strength, f"the source refers to {name}")
    same_id = IdentifierLink(SAME_ID_STRENGTH, "the same id")
    links |= {(entity, target_ids[name]): same_id for name, entity in source_ids.items() if name in target_ids}
    source_kinds, target_kinds = source.kinds.tolist(), target.kinds.tolist()
    return {(a, b): link for (a, b), link in links.items() if source_kinds[a] == target_kinds[b]}


def find_instance_links(source: Entities, target: Entities, individuals: Array) -> dict[Pair, IdentifierLink]:
    """Link the classes of matched individuals, given as a 2 x n array, by the overlap of their instances."""
    types = [side.domains.take(row) for side, row in zip((source, target), individuals, strict=True)]
    left, right = (rows.with_data(np.ones(len(rows.indices))) for rows in types)
    votes = multiply_sparse(left.transpose(source.size), right)
    sizes = np.bincount(left.indices)[votes.row_indices] * np.bincount(right.indices)[votes.indices]
    strengths = PARAMETERS.instance_strength * votes.data**3 / sizes / (votes.data + PARAMETERS.instance_prior)
    columns = votes.row_indices.tolist(), votes.indices.tolist(), votes.data.tolist(), strengths.tolist()
    return {
        (a, b): IdentifierLink(strength, f"{count:,.0f} of their individuals match")
        for a, b, count, strength in zip(*columns, strict=True)
        if count > 1 and strength > PARAMETERS.min_candidate_score / 2
    }


def is_global_id(name: str) -> bool:
    """Exclude row numbers and relative IRIs, which are equal across files only by chance."""
    return ":" in name and not name.startswith(DEFAULT_BASE_IRI)


class _Xrefs(NamedTuple):
    entities: dict[tuple[str, str], int]
    """The entity of each (prefix, local id) that only one entity refers to."""
    texts: dict[tuple[str, str], str]
    counts: Counter[tuple[int, str]]
    """The number of xrefs by entity and prefix."""


def _index_ids(side: Entities) -> dict[str, int]:
    names = side.ontology.names
    return {names[index]: index for index in side.matchable if is_global_id(names[index])}


def _list_xrefs(side: Entities) -> tuple[list[str], list[int]]:
    """Return the xrefs and alternative ids of the matchable entities, and the entity of each."""
    xrefs, alt_ids = map(side.ontology.facts, ("xref", "alt_id"))
    entities = np.concatenate([xrefs.entity_indices, alt_ids.entity_indices])
    is_matchable = side.kinds[entities] >= 0
    return list(compress([*xrefs.texts, *alt_ids.texts], is_matchable.tolist())), entities[is_matchable].tolist()


def _find_prefixes(texts: list[str]) -> set[str]:
    curie_prefixes = {text.partition(":")[0] for text in texts}
    return {*map(_normalize_prefix, curie_prefixes), *(_make_xref_key(text)[0] for text in texts if "://" in text)}


def _index_xrefs(texts: list[str], entities: list[int], prefixes: set[str]) -> _Xrefs:
    rows = {
        (_make_xref_key(text), entity): text
        for text, entity in zip(texts, entities, strict=True)
        if ("://" in text or _normalize_prefix(text.partition(":")[0]) in prefixes) and is_global_id(text)
    }
    frequencies = Counter([key for key, _ in rows])
    unique = {key: entity for key, entity in rows if frequencies[key] == 1}
    return _Xrefs(
        unique, {key: text for (key, _), text in rows.items()}, Counter([(entity, key[0]) for key, entity in rows])
    )


def _link_shared_xrefs(source: _Xrefs, target: _Xrefs) -> dict[Pair, IdentifierLink]:
    """One shared xref is weak evidence for an entity with many into the same database, so scale by the overlap."""
    shared = [(source.entities[key], target.entities[key], key) for key in source.entities if key in target.entities]
    counts = Counter([(a, b, key[0]) for a, b, key in shared])
    links: dict[Pair, IdentifierLink] = {}
    for a, b, key in shared:
        overlap = counts[a, b, key[0]] / sqrt(source.counts[a, key[0]] * target.counts[b, key[0]])
        link = IdentifierLink(
            PARAMETERS.shared_xref_strength * overlap, f"both have the xref {compress_iri(source.texts[key])}"
        )
        links[a, b] = max(link, links.get((a, b), link))
    return links


def _make_xref_key(text: str) -> tuple[str, str]:
    """Return a (prefix, local id) that is equal for `MSH:D1`, `mesh:D1` and `http://example.org/MeSH_D1`."""
    if "://" in text and is_iri(text := compress_iri(text)):
        match = _PREFIXED_LOCAL_NAME.fullmatch(get_local_name(text))
        return (_normalize_prefix(match[1]), match[2]) if match else (text.rpartition("/")[0], text)
    prefix, _, local_id = text.partition(":")
    return _normalize_prefix(prefix), local_id


@cache
def _normalize_prefix(prefix: str) -> str:
    key = normalize_identifier(_RELEASE_DATE.sub("", prefix))
    return _PREFIX_SYNONYMS.get(key, key)
