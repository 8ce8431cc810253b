"""The result of `resolve`: what each name of a list stands for."""

from collections.abc import Sequence

from ontosim.ontology.resolver import Resolver
from ontosim.table import Table

_COLUMNS = ("input", "status", "concept_id", "concept_label", "suggestions", "note", "suggestion_labels")


def build_resolution_table(resolver: Resolver, names: Sequence[str]) -> Table:
    ids, labels = resolver.store.names, resolver.store.labels
    resolutions = {name: resolver.resolve(name) for name in dict.fromkeys(names)}
    unknown = [name for name, resolution in resolutions.items() if resolution.status == "unknown"]
    suggestions = dict(zip(unknown, resolver.suggest_concepts(unknown), strict=True)) if unknown else {}
    rows = {}
    for name, resolution in resolutions.items():
        index, candidates = resolution.concept_index, suggestions.get(name, resolution.candidates)
        concept = ("", "") if index is None else (ids[index], labels[index])
        candidate_ids, candidate_labels = (
            "|".join(texts[candidate] for candidate in candidates) for texts in (ids, labels)
        )
        rows[name] = name, resolution.status, *concept, candidate_ids, resolution.reason, candidate_labels
    return Table({column: [rows[name][position] for name in names] for position, column in enumerate(_COLUMNS)})
