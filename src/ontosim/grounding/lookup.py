"""`find`, and the suggestions for unknown names, ranked as `ground` ranks."""

import re
from collections.abc import Sequence
from itertools import batched

import numpy as np

from ontosim._core.validation import check_positive_int
from ontosim.errors import OptionError
from ontosim.grounding import parameters
from ontosim.grounding.index import LABEL, NAME_FIELDS, READABLE_ID, load_name_index
from ontosim.grounding.queries import Queries
from ontosim.grounding.search import Hit, rank_concepts
from ontosim.ontology.identifiers import get_local_name, is_iri, is_readable, normalize_text
from ontosim.ontology.resolver import Resolver
from ontosim.ontology.store import EntityStore
from ontosim.table import Table

_FIND_COLUMNS = ("concept_id", "concept_label", "match", "matched_field", "matched_name", "score")
_SUGGESTION_COUNT = 3
_MAX_QUERY_LENGTH = 200
_CURIE = re.compile(r"[\w.-]+:\S+")


def find_concepts(resolver: Resolver, text: str, k: int) -> Table:
    """Return the `k` best concepts for `text`, whose words may be incomplete."""
    k, text, store = check_positive_int("k", k), str(text).strip(), resolver.store
    if not text:
        raise OptionError("text is empty. Pass words or an id to search for.")
    rows: dict[int, tuple[str, str, str, float]] = {}
    if resolver.can_be_id(text):
        _, status, concept, *_ = resolver.resolve(text)
        if concept is not None and status not in ("label", "synonym"):
            rows[concept] = "exact", "id" if status == "current" else status, text, 1.0
    index = load_name_index(store)
    queries = Queries(index, [_extract_words(text)], completes_words=True)
    for hit in next(rank_concepts(queries, np.arange(len(index.names.texts)), k)):
        name, field = index.names.texts[hit.name_index], index.names.fields[hit.name_index]
        match = "exact" if hit.is_equal else "words" if _has_all_words(name, text) else "near"
        if match != "near" or hit.score >= parameters.MIN_FIND_SCORE:
            field_name = NAME_FIELDS[field] if field in (LABEL, READABLE_ID) else "synonym"
            rows.setdefault(hit.concept_index, (match, field_name, name, hit.score))
    cells = [(store.names[concept], store.labels[concept], *details) for concept, details in rows.items()][:k]
    return Table({name: [row[position] for row in cells] for position, name in enumerate(_FIND_COLUMNS)})


def suggest_concepts(store: EntityStore, names: Sequence[str]) -> list[list[int]]:
    """Return up to three plausible concepts for each of the unknown `names`."""
    texts = list(map(_extract_words, names))
    if not any(texts):
        return [[] for _ in texts]
    index, suggestions = load_name_index(store), []
    for batch in batched(texts, parameters.TEXT_BATCH_SIZE, strict=False):
        ranked = rank_concepts(Queries(index, list(batch)), np.arange(len(index.names.texts)), _SUGGESTION_COUNT)
        suggestions += [_select_suggestions(hits) for hits in ranked]
    return suggestions


def _select_suggestions(hits: list[Hit]) -> list[int]:
    """Omit weak matches, and those with under half the best score."""
    return [hit.concept_index for hit in hits if hit.score >= max(parameters.MIN_SUGGESTION_SCORE, hits[0].score / 2)]


def _extract_words(name: str) -> str:
    """Return the searchable part of `name`. An opaque id has none, since similar codes are unrelated."""
    if is_iri(name) or _CURIE.fullmatch(name):
        local_name = get_local_name(name).rpartition(":")[2]
        return local_name if is_readable(local_name) else ""
    return name[:_MAX_QUERY_LENGTH]


def _has_all_words(name: str, text: str) -> bool:
    """Return whether each word of `text` starts a word of `name`."""
    name_words, words = (re.findall(r"[^\W_]+", normalize_text(phrase)) for phrase in (name, text))
    return all(any(other.startswith(word) for other in name_words) for word in words)
