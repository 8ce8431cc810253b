"""Summary statistics and diagnostics of an ontology."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ontosim._core.arrays import Array, encode_pairs, sort_unique
from ontosim.ontology.document import Kind, Link
from ontosim.ontology.identifiers import IS_A
from ontosim.ontology.model import Ontology

_MAX_EXAMPLES = 5
_MESSAGES = {
    "cycles": "Groups of concepts that are equivalent or form a cycle. Each group counts as one node.",
    "obsolete_terms": "Obsolete terms are left out. One with a single replacement stands for that replacement.",
    "obsolete_parents": "Obsolete terms that live concepts name as parents. Those edges are left out.",
    "undeclared_parents": "Parents that the file names but never declares. They count as concepts.",
    "edges_across_aspects": "Edges from one aspect to another are left out of the taxonomy.",
    "inferred_edges": "Edges that the file does not state but that follow from its definitions. They count as is_a.",
    "unclassified_definitions": (
        "Definitions that are classified in part or not at all. An OWL reasoner may find more edges."
    ),
    "skipped_axioms": "Axioms of kinds that no measure uses.",
    "unused_statements": "Statements between concepts whose property has no known role. --relations can name one.",
    "unresolved_imports": "Imports that are not loaded. Put them beside the file, or list them in catalog-v001.xml.",
}


@dataclass(frozen=True)
class Diagnostic:
    """One kind of finding. `code` is stable; `message` is human-readable and may change."""

    code: str
    count: int
    message: str
    examples: list[str]


@dataclass(frozen=True)
class Summary:
    source: str
    format: str
    version: str
    imported: list[str]
    """The imported files."""
    concepts: int
    edges: int
    """The distinct pairs of child and parent in the taxonomy."""
    depth: int
    roots: list[str]
    root_labels: list[str]
    aspects: dict[str, int]
    object_properties: int
    data_properties: int
    individuals: int
    relations_used: list[str]
    relations_present: dict[str, int]
    """The number of concept pairs per relation, in descending order."""
    subsets: dict[str, int]
    diagnostics: list[Diagnostic]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def summarise(ontology: Ontology) -> Summary:
    """Return the statistics and diagnostics that `ontosim info` prints."""
    taxonomy, subsets = ontology.taxonomy, ontology.facts("subset")
    roots = taxonomy.roots.tolist()
    members = set(zip(subsets.texts, subsets.entity_indices.tolist(), strict=True))
    return Summary(
        source=ontology.source,
        format=ontology.header["format"],
        version=ontology.version,
        imported=ontology.header.get("imported", []),
        concepts=len(ontology),
        edges=len(taxonomy.parents.indices),
        depth=int(taxonomy.depth.max(initial=0)),
        roots=[ontology.names[root] for root in roots],
        root_labels=[ontology.labels[root] for root in roots],
        aspects=dict(zip(ontology.aspects, np.bincount(taxonomy.aspect).tolist(), strict=False)),
        object_properties=len(ontology.of_kind(Kind.OBJECT_PROPERTY)),
        data_properties=len(ontology.of_kind(Kind.DATA_PROPERTY)),
        individuals=len(ontology.of_kind(Kind.INDIVIDUAL)),
        relations_used=list(ontology.relations),
        relations_present=_count_relation_edges(ontology),
        subsets=dict(sorted(Counter(name for name, index in members if index < len(ontology)).items())),
        diagnostics=_list_diagnostics(ontology),
    )


def _count_relation_edges(ontology: Ontology) -> dict[str, int]:
    subject, relation, target, kind = ontology.links
    can_be_edge = (kind != Link.DEFINING) & (target < len(ontology))
    counts = Counter({IS_A: _count_pairs(*ontology.edges([IS_A]))})
    for index in sort_unique(relation[can_be_edge]).tolist():
        is_selected = can_be_edge & (relation == index)
        counts[ontology.relation_name(index)] += _count_pairs(subject[is_selected], target[is_selected])
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _count_pairs(children: Array, parents: Array) -> int:
    return len(sort_unique(encode_pairs(children, parents)[children != parents]))


def _list_diagnostics(ontology: Ontology) -> list[Diagnostic]:
    names, taxonomy, findings = ontology.names, ontology.taxonomy, ontology.header["findings"]
    cycles = map(taxonomy.members.get_row, np.flatnonzero(taxonomy.members.row_lengths > 1).tolist())
    obsolete = np.intersect1d(ontology.of_kind(Kind.OBSOLETE), ontology.of_kind(Kind.CLASS))
    edges, is_a = np.transpose(ontology.edges(ontology.relations)), np.transpose(ontology.edges([IS_A]))
    crossing = np.unique(edges[taxonomy.aspect[edges[:, 0]] != taxonomy.aspect[edges[:, 1]]], axis=0)
    inferred = is_a[len(is_a) - findings["inferred_edges"] :]  # Inferred edges follow the asserted ones.
    skipped, unused = findings["skipped_axioms"], findings["unused_statements"]
    examples = findings | {
        "cycles": [" = ".join(names[member] for member in cycle) for cycle in cycles],
        "obsolete_terms": sorted(names[index] for index in obsolete.tolist()),
        "edges_across_aspects": [f"{names[child]} to {names[parent]}" for child, parent in crossing],
        "inferred_edges": [f"{names[child]} to {names[parent]}" for child, parent in inferred],
        "unclassified_definitions": findings["unclassified_names"],
        "skipped_axioms": [f"{kind} ({count:,})" for kind, count in skipped.items() if count],
        "unused_statements": [f"{name} ({count:,})" for name, count in unused.items()],
    }
    counts = {code: len(examples[code]) for code in _MESSAGES}
    counts.update(unclassified_definitions=findings["unclassified_definitions"], skipped_axioms=sum(skipped.values()))
    counts.update(unused_statements=sum(unused.values()))
    limits = {"skipped_axioms": None, "unused_statements": None, "unresolved_imports": None}
    return [
        Diagnostic(code, count, _MESSAGES[code], examples[code][: limits.get(code, _MAX_EXAMPLES)])
        for code, count in counts.items()
        if count
    ]
