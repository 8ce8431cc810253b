"""`match`: from two ontologies to an alignment."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from ontosim import __version__
from ontosim._core.arrays import encode_pairs, unzip_pairs
from ontosim._core.files import PathLike
from ontosim._core.validation import check_choice, check_fraction, check_scalar_arguments, split_comma_list
from ontosim.errors import OptionError, emit_warning
from ontosim.formats.frames import is_frame
from ontosim.formats.ontologies.loading import disable_garbage_collection, load_all
from ontosim.formats.overrides import ColumnOverrides
from ontosim.formats.source import TableInput
from ontosim.matching.alignment import Alignment, load_alignment
from ontosim.matching.default_method import select_mappings
from ontosim.matching.entities import Entities, Pair
from ontosim.matching.external import BackgroundOntology, SimilarityProvider, score_by_embeddings
from ontosim.matching.features import FEATURES_BY_EVIDENCE, score_candidates
from ontosim.matching.hierarchical import find_hierarchical_matches
from ontosim.matching.known import KnownInput, KnownRows, explain_displacements, resolve_known_mappings
from ontosim.matching.links import IdentifierLink
from ontosim.matching.parameters import PARAMETERS
from ontosim.matching.repair import explain_conflicts
from ontosim.matching.selection import MatchResult
from ontosim.ontology.mappings import Mapping
from ontosim.ontology.model import Ontology
from ontosim.text.embeddings import Encoder

type OntologyInput = Ontology | PathLike

METHODS = ("default", "published")


@disable_garbage_collection()
@check_scalar_arguments
def match(
    source: OntologyInput,
    target: OntologyInput,
    *,
    method: str = "default",
    threshold: float | None = None,
    known: KnownInput = None,
    background: OntologyInput | Iterable[OntologyInput] = (),
    embeddings: bool | PathLike = False,
    hierarchical: bool = False,
    one_to_one: bool = False,
    repair: bool = True,
    without: str | Iterable[str] = (),
    columns: ColumnOverrides = None,
) -> Alignment:
    """Map the classes, properties, individuals and SKOS concepts of one ontology onto those of another.

    Args:
        source: An ontology, or its location, which is loaded without imports.
        target: The same for the other ontology.
        method: "default", or "published" for that of Gao, Liang and Gao (2015).
        threshold: The minimum confidence, from 0 to 1.
        known: Mappings to keep or, if negated, to exclude. The matcher learns from both.
        background: Ontologies whose synonyms and xrefs bridge the two.
        embeddings: True, or the name or directory of a sentence encoder.
        hierarchical: Add broad and narrow matches for classes that have no equivalent.
        one_to_one: Allow only one equivalent per entity.
        repair: Remove mappings that violate disjointness axioms.
        without: Kinds of evidence to disable, such as "ids" for ids and xrefs.
        columns: The column of each role in `known`, such as `{"source": "Old ID"}`, if the header is ambiguous.

    Raises:
        OptionError: An option is invalid.
        InputError: A file cannot be read, or no known mapping refers to these ontologies.

    Examples:
        >>> alignment = match("example:clinic", "example:health")
        >>> [row["object_label"] for row in alignment if row["subject_label"] == "Womb"]
        ['Uterus']
    """
    check_choice("method", method, METHODS)
    threshold = None if threshold is None else check_fraction("threshold", threshold)
    disabled = [check_choice("without", kind, FEATURES_BY_EVIDENCE) for kind in split_comma_list(without)]
    if method == "published" and (background or embeddings):
        raise OptionError("background and embeddings require method='default', got method='published'.")
    is_list = isinstance(background, Iterable) and not (isinstance(background, Ontology | str) or is_frame(background))
    extra_inputs = list(cast(Iterable[Any], background)) if is_list else [] if background is None else [background]
    source, target, *backgrounds = _load_ontologies([source, target, *extra_inputs])
    known_name = Path(known).name if isinstance(known, str | os.PathLike) else known is not None
    if isinstance(known, str | os.PathLike) or (is_frame(known) and not isinstance(known, Alignment)):
        known = load_alignment(cast(TableInput, known), source, target, columns=columns)
    decisions = resolve_known_mappings(cast(KnownRows, known), source, target)
    sides = Entities(source, disabled), Entities(target, disabled)
    if method == "published":
        from ontosim.matching.published import match_by_learned_function

        result = match_by_learned_function(*sides, decisions, threshold or 0, one_to_one)
    else:
        providers, links = _load_external_sources(backgrounds, embeddings, sides, disabled)
        candidates = score_candidates(*sides, decisions, disabled, providers, links)
        result = select_mappings(
            candidates, *sides, PARAMETERS.threshold if threshold is None else threshold, one_to_one
        )

    exact = [*result.identities, *(pair for pair, row in result.selected.items() if row.is_equivalence)]
    conflicts = explain_conflicts(source, target, decisions.accepted, exact) if repair else {}
    removed = [row._replace(reason=conflicts[pair]) for pair, row in result.selected.items() if pair in conflicts]
    removed += explain_displacements(result.displaced, decisions.accepted, source, target)
    rows = {
        (pair, row.predicate): row for pair, row in result.selected.items() if pair not in conflicts
    } | decisions.rows
    if hierarchical:
        matches = {pair: row.confidence or 0 for (pair, _), row in rows.items() if row.is_equivalence}
        for pair, row in find_hierarchical_matches(source, target, matches | dict.fromkeys(result.identities, 1.0)):
            if (row.confidence or 0) >= (threshold or 0):
                rows.setdefault((pair, row.predicate), row)
    mappings = [row for row in _sort_rows(rows) if not row.is_negated]
    if result.identities:
        emit_warning(f"{len(result.identities):,} entities have the same IRI in both ontologies, and need no mapping.")
    elif not mappings:
        emit_warning(f"No mappings. {_explain_empty_result(*sides, result, bool(decisions.rejected))}")
    options = {
        "background": ",".join(Path(ontology.source).name for ontology in backgrounds),
        "embeddings": embeddings if isinstance(embeddings, bool) else Path(embeddings or "").name,
        **{"hierarchical": hierarchical, "known": known_name, "one-to-one": one_to_one, "no repair": not repair},
        **{"threshold": "" if threshold is None else str(threshold), "without": ",".join(disabled)},
    }
    alignment = Alignment(
        mappings,
        source,
        target,
        method=_format_provenance(method, options, source, target),
        removed=[*removed, *(row for row in rows.values() if row.is_negated)],
        runners_up=result.runners_up,
        evidence=result.evidence,
        metadata={"mapping_tool_version": __version__},
    )
    alignment.identities = list(result.identities)
    if isinstance(known, Alignment):  # Known rows keep their extra columns, which may contain CURIEs.
        alignment.known, alignment.metadata["curie_map"] = known, known.metadata.get("curie_map", {})
    return alignment


def _sort_rows(rows: dict[tuple[Pair, str], Mapping]) -> list[Mapping]:
    """Sort by pair and then by predicate. Comparing the nested tuples is several times slower."""
    mappings, predicates = list(rows.values()), np.array([predicate for _, predicate in rows], dtype=str)
    order = np.lexsort((predicates, encode_pairs(*unzip_pairs(pair for pair, _ in rows))))
    return list(map(mappings.__getitem__, order.tolist()))


def _format_provenance(method: str, options: dict[str, str | bool], *sides: Ontology) -> str:
    parts = [f"{name}={value}" if isinstance(value, str) else name for name, value in options.items() if value]
    source, target = (f"{side.title} by {','.join(side.relations)}" for side in sides)
    return f"{', '.join([method, *parts])}; from {source} to {target}"


def _load_ontologies(inputs: list[Any]) -> list[Ontology]:
    """Load locations in parallel, and without imports, so that imported concepts are not matched."""
    loaded = iter(load_all([item for item in inputs if not isinstance(item, Ontology)], imports=False))
    return [item if isinstance(item, Ontology) else next(loaded) for item in inputs]


def _load_external_sources(
    ontologies: list[Ontology], model: bool | PathLike, sides: tuple[Entities, Entities], disabled: list[str]
) -> tuple[list[SimilarityProvider], list[tuple[Pair, IdentifierLink]]]:
    """Return the similarity providers, and the identifier links in ascending order of strength."""
    backgrounds = [BackgroundOntology(ontology, *sides, disabled) for ontology in ontologies]
    providers: list[SimilarityProvider] = [background_index.score_name_pairs for background_index in backgrounds]
    if model:
        encoder = Encoder(model, all(side.ontology.uses_cache for side in sides))
        providers.append(partial(score_by_embeddings, encoder))
    links = [link for background_index in backgrounds for link in background_index.find_links().items()]
    return providers, sorted(links, key=lambda entry: entry[1])


def _explain_empty_result(source: Entities, target: Entities, result: MatchResult, has_rejections: bool) -> str:
    remedy = "or provide known mappings"
    if result.selected:
        return "Repair removed every mapping, because each violates a disjointness axiom."
    if best := next(iter(result.runners_up), None):
        summary = f"The best candidate has a confidence of {best.confidence} ({best.reason})."
        return f"{summary} Lower the threshold, {remedy}."
    for side in (source, target):
        if not any(side.names):
            problem = "has no labels or readable names, and no id, xref or definition links it to the other"
            return f"{side.ontology.source} {problem}. Add labels, {remedy}."
    return (
        f"{source.ontology.source} and {target.ontology.source} have no similar name, id or definition in "
        f"common{', apart from rejected pairs' if has_rejections else ''}. If they cover the same domain in "
        f"different vocabularies or languages, add a background ontology or embeddings, {remedy}."
    )
