"""Turn class axioms into edges where they state one syntactically, and check the definitions of classified files."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ontosim._core.arrays import Array, argsort_stable, compute_indptr
from ontosim._core.jit import kernel
from ontosim.ontology.axioms import OBO_IN_OWL, Axiom, Expression, iter_operands
from ontosim.ontology.columns import Pairs
from ontosim.ontology.document import Document, Kind, Link

OBSOLETE_CLASS = OBO_IN_OWL + "ObsoleteClass"
_AND, _OR, _SOME = "ObjectIntersectionOf", "ObjectUnionOf", "ObjectSomeValuesFrom"


def add_subclass_axiom(document: Document, subclass: Expression, superclass: Expression) -> None:
    """Split the axiom into its simplest parts, and keep as axioms those that are not edges."""
    if isinstance(subclass, str) and _add_edge(document, subclass, superclass):
        return
    for member in iter_operands(subclass, _OR):
        for condition in iter_operands(superclass, _AND):
            if not (isinstance(member, str) and _add_edge(document, member, condition)):
                document.axioms.append(("SubClassOf", member, condition))
                if isinstance(member, str):
                    _add_implied_links(document, member, condition)


def add_definition_edges(document: Document, axiom: Axiom) -> None:
    """Add the edges that an EquivalentClasses axiom states. A classified file should have them already."""
    name = next((member for member in axiom[1:] if isinstance(member, str)), None)
    for expression in axiom[1:]:
        if name is None or isinstance(expression, str):
            continue
        for condition in iter_operands(expression, _AND):
            if document.is_classified:
                if isinstance(condition, str):
                    document.genera.add(name, condition)
            elif not _add_edge(document, name, condition):
                _add_implied_links(document, name, condition)
        if expression[0] == _OR and not document.is_classified:
            members = [member for member in iter_operands(expression, _OR) if isinstance(member, str)]
            document.parents.extend(members, [name] * len(members))


def _add_edge(document: Document, subject: str, condition: Expression) -> bool:
    # Hot path: a match statement is slower.
    if condition == OBSOLETE_CLASS:
        document.declared[Kind.OBSOLETE].append(subject)
    elif isinstance(condition, str):
        document.parents.add(subject, condition)
    elif condition[0] == _SOME and type(condition[1]) is type(condition[2]) is str:
        document.links[condition[1], Link.SOME].add(subject, condition[2])
    else:
        return False
    return True


def _add_implied_links(document: Document, subject: str, condition: Expression) -> None:
    """`r min 1 C`, `r exactly 1 C` and `r some (C and D)` all entail `r some C`."""
    match condition:
        case ("ObjectSomeValuesFrom", str(relation), filler):
            pass
        case ("ObjectMinCardinality" | "ObjectExactCardinality", count, str(relation), filler) if count > 0:
            pass
        case _:
            return
    for target in iter_operands(filler, _AND):
        if isinstance(target, str):
            document.links[relation, Link.IMPLIED].add(subject, target)


def declassify(document: Document) -> None:
    """Treat a file that claims to be classified as one that is not: its definitions become axioms and edges."""
    document.is_classified = False
    for axiom in [axiom for axiom in document.axioms if axiom[0] == "EquivalentClasses"]:
        add_definition_edges(document, axiom)
    differentiae: defaultdict[str, list[Expression]] = defaultdict(list)
    for name, restriction in list(_pop_defining_links(document)):
        differentiae[name].append(restriction)
        _add_edge(document, name, restriction)
    genera = defaultdict(list)
    for name, genus in document.genera:
        genera[name].append(genus)
        _add_edge(document, name, genus)
    document.genera = Pairs()
    document.axioms += [
        ("EquivalentClasses", name, (_AND, *genera[name], *restrictions))
        for name, restrictions in sorted(differentiae.items())
        if name not in document.partial_definitions and len(restrictions) + len(genera[name]) > 1
    ]


def _pop_defining_links(document: Document) -> Iterator[tuple[str, Axiom]]:
    for relation, kind in sorted(document.links):
        if kind == Link.DEFINING:
            yield from ((name, (_SOME, relation, target)) for name, target in document.links.pop((relation, kind)))


def select_nonredundant_edges(edges: Array, candidates: Array, vertex_count: int) -> Array:
    """Return the `candidates` that do not follow by transitivity from `edges` and the other candidates."""
    if not candidates.size:
        return candidates
    children, parents = np.concatenate([edges, candidates], axis=1).astype(np.int64)
    order = argsort_stable(children)
    indptr = compute_indptr(np.bincount(children, minlength=vertex_count))
    parents, positions = parents[order], np.flatnonzero(order >= edges.shape[1])
    sources = children[order[positions]]
    scratch = np.full(vertex_count, -1), np.empty(vertex_count, dtype=np.int64)
    _remove_redundant_edges(indptr, parents, sources, positions, *scratch, steps=30 * len(positions))
    return np.array([sources, parents[positions]], dtype=edges.dtype)[:, parents[positions] >= 0]


@kernel
def _remove_redundant_edges(
    indptr: Array, parents: Array, sources: Array, positions: Array, last_visit: Array, queue: Array
) -> None:
    """Set `parents[position]` to -1 where a breadth-first search reaches that parent without the edge."""
    for search in range(len(positions)):
        target = parents[positions[search]]
        parents[positions[search]] = -1
        queue[0] = sources[search]
        last_visit[queue[0]] = search
        head, tail = 0, 1
        while head < tail and last_visit[target] != search:
            for position in range(indptr[queue[head]], indptr[queue[head] + 1]):
                parent = parents[position]
                if parent >= 0 and last_visit[parent] != search:
                    last_visit[parent] = search
                    queue[tail] = parent
                    tail += 1
            head += 1
        if last_visit[target] != search:
            parents[positions[search]] = target
