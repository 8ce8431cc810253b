"""An offline page for accepting or rejecting mappings, between two ontologies or from texts to concepts."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ontosim._core.cache import compute_hash
from ontosim.errors import OptionError
from ontosim.formats.inputs.texts import read_decisions
from ontosim.formats.mappings.sssom import format_sssom_header
from ontosim.formats.source import TableInput
from ontosim.grounding.result import Grounding
from ontosim.matching.alignment import Alignment, load_alignment
from ontosim.matching.entities import CLASS, ENTITY_KINDS, Entities
from ontosim.matching.explanation import FEATURE_DESCRIPTIONS
from ontosim.matching.links import is_global_id
from ontosim.ontology.identifiers import PrefixMap, is_iri
from ontosim.ontology.mappings import CURATED, EXACT, LITERAL, NEEDS_REVIEW, UNSURE, Mapping, apply_review
from ontosim.ontology.model import Ontology
from ontosim.plots.pages import render_page
from ontosim.table import format_cell

_KIND_NAMES = [str(kind.name).lower().replace("_", " ") for kind in ENTITY_KINDS]


class _Row(NamedTuple):
    """A pair as the page's script reads it."""

    source: int
    target: int
    predicate: str
    confidence: float | None
    reason: str
    group: str
    decision: str = ""
    needs_review: bool = False
    contributions: Sequence[float] = ()


def review_page(alignment: Alignment | Grounding, known: Alignment | TableInput | None = None) -> str:
    """Return the HTML of the page, for `save_page`.

    Args:
        alignment: The result of `match`, or of `ground`, whose rows of rank 2 and up are shown as runners-up.
        known: Earlier decisions, which the page shows and includes in its download.

    Raises:
        OptionError: `alignment` is neither, or lacks its ontologies.
    """
    if isinstance(alignment, Grounding):
        title, data = _serialize_grounding(alignment, known)
    elif isinstance(alignment, Alignment) and alignment.source is not None and alignment.target is not None:
        title, data = _serialize_alignment(alignment, alignment.source, alignment.target, known)
    else:
        raise OptionError("review_page needs the result of match or ground, or of load_alignment with both ontologies.")
    constants = {"kinds": _KIND_NAMES, "justification": CURATED, "method": format_cell(alignment.method)}
    return render_page("review", title, data | constants)


def _serialize_alignment(
    alignment: Alignment, source: Ontology, target: Ontology, known: Alignment | TableInput | None
) -> tuple[str, dict[str, Any]]:
    if not isinstance(known, Alignment):
        known = alignment.known or Alignment([]) if known is None else load_alignment(known, source, target)
    earlier = [m for m in (*alignment.mappings, *alignment.removed) if m.is_negated or m.justification == CURATED]
    earlier += [m for m in map(apply_review, known.mappings) if m.predicate != UNSURE]
    decisions = {_get_mapping_key(mapping): "rejected" if mapping.is_negated else "accepted" for mapping in earlier}
    groups: dict[str, Iterable[Mapping]] = {
        "mapping": (mapping for mapping in alignment.mappings if not mapping.is_negated),
        "removed": (mapping for mapping in alignment.removed if not mapping.is_negated),
        "runner-up": alignment.runners_up,
        "earlier": (mapping for mapping in earlier if all(map(is_iri, mapping.pair))),
    }
    # An IRI that an ontology lacks is indexed after its entities.
    iris = list(source.iris), list(target.iris)
    indices = [dict(side) for side in alignment.numbers]
    prefixes = PrefixMap(known.metadata.get("curie_map", {}) | alignment.metadata.get("curie_map", {}))
    evidence = dict(alignment.evidence)
    features = sorted({name for contributions in evidence.values() for name in contributions})
    rows: dict[tuple[str, str, str], _Row] = {}
    for group, mapping in ((group, mapping) for group, mappings in groups.items() for mapping in mappings):
        for side, iri in enumerate(mapping.pair):
            if indices[side].setdefault(iri, len(iris[side])) == len(iris[side]):
                iris[side].append(iri)
        key, contributions = _get_mapping_key(mapping), evidence.get(mapping.pair)
        row = _Row(
            indices[0][mapping.subject],
            indices[1][mapping.object],
            prefixes.compress(key[2]) if is_iri(key[2]) else key[2],
            mapping.confidence,
            format_cell(mapping.reason),
            group,
            decisions.get(key, ""),
            mapping.extra.get(NEEDS_REVIEW) == "true",
            [round(float(contributions.get(name, 0)), 3) for name in features] if contributions else [],
        )
        rows.setdefault(key, row)
    sides = [
        _serialize_ontology(ontology, side_iris, prefixes) | {"unmatched": unmatched}
        for ontology, side_iris, unmatched in zip((source, target), iris, alignment.unmatched_numbers, strict=True)
    ]
    data = {
        "sides": sides,
        "pairs": list(rows.values()),
        "evidence": [FEATURE_DESCRIPTIONS.get(name, name) for name in features],
        "header": format_sssom_header({}, prefixes, compute_hash(list(rows))),
    }
    return f"Mappings from {source.title} to {target.title}", data


def _serialize_grounding(grounding: Grounding, known: Alignment | TableInput | None) -> tuple[str, dict[str, Any]]:
    ontology, prefixes = grounding.ontology, PrefixMap({})
    texts: dict[str, int] = {}
    rows: dict[tuple[int, int], _Row] = {}
    for row in (row for row in grounding if row["text"]):
        text = texts.setdefault(row["text"], len(texts))
        if (concept := ontology.numbers.get(row["concept_id"])) is not None:
            details = round(row["score"], 3), format_cell(row["reason"]), "mapping" if row["rank"] == 1 else "runner-up"
            rows[text, concept] = _Row(text, concept, EXACT, *details, needs_review=bool(row[NEEDS_REVIEW]))
    unmatched = sorted(set(texts.values()) - {text for text, _ in rows})
    for name, concept, is_accepted in [] if known is None else read_decisions(known, ontology):
        key = texts.setdefault(name, len(texts)), concept
        prior = rows.get(key) or _Row(*key, EXACT, None, "", "earlier")
        rows[key] = prior._replace(decision="accepted" if is_accepted else "rejected")
    source = {"title": "texts", "name": "", "labels": list(map(format_cell, texts)), "kinds": [CLASS] * len(texts)}
    target = _serialize_ontology(ontology, list(map(ontology.iri, range(len(ontology.kinds)))), prefixes)
    data = {
        "sides": [source | {"keys": list(texts), "isText": True, "unmatched": unmatched}, target],
        "pairs": list(rows.values()),
        "header": format_sssom_header({"subject_type": LITERAL}, prefixes, compute_hash(list(texts))),
    }
    return f"Mappings from texts to {ontology.title}", data


def _get_mapping_key(mapping: Mapping) -> tuple[str, str, str]:
    is_equivalence = mapping._replace(is_negated=False).is_equivalence
    return *mapping.pair, EXACT if is_equivalence else mapping.predicate


def _serialize_ontology(ontology: Ontology, iris: list[str], prefixes: PrefixMap) -> dict[str, Any]:
    """Return lists indexed by entity. The page treats missing trailing items as empty."""
    entities, synonyms = Entities(ontology), ontology.facts("synonym")
    names: list[dict[str, None]] = [{} for _ in ontology.labels]
    for entity, text in zip(synonyms.entity_indices.tolist(), synonyms.texts, strict=True):
        if entities.kinds[entity] >= 0 and text != ontology.labels[entity]:
            names[entity][format_cell(text)] = None
    ids = [prefixes.compress(iri) if ":" in iri else iri for iri in iris]
    # Stored decisions outlive the page, so their keys must not depend on generated prefixes, or fit another table.
    keys = [
        name if is_global_id(name) else f"{name} {label}"
        for name, label in zip(ontology.names, ontology.labels, strict=True)
    ]
    parents = ontology.taxonomy.parents
    subjects, relations, targets, _ = ontology.links.tolist()
    return {
        "title": format_cell(ontology.source),
        "name": ontology.header["name"] or ontology.source,
        "ids": ids,
        "keys": [*keys, *iris[len(keys) :]],
        "labels": list(map(format_cell, [*ontology.labels, *ids[len(names) :]])),
        "kinds": entities.kinds.tolist(),
        "synonyms": ["; ".join(texts) for texts in names],
        "definitions": list(map(format_cell, ontology.definitions)),
        "edges": [parents.row_indices.tolist(), parents.indices.tolist()],
        "domains": [entities.domains.row_indices.tolist(), entities.domains.indices.tolist()],
        "ranges": [entities.ranges.row_indices.tolist(), entities.ranges.indices.tolist()],
        "links": [subjects, list(zip(relations, targets, strict=True))],
        "relations": {index: format_cell(ontology.relation_name(index)) for index in sorted(set(relations))},
    }
