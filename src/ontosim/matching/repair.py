"""Coherence repair: remove mappings that would make a class a subclass of two disjoint classes.

Mappings are added to the merged is_a hierarchy in priority order. Each class stores its ancestors that occur
in a disjointness axiom, and a mapping propagates only new ones, so the cost is about edges times depth.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

from ontosim.errors import emit_warning
from ontosim.matching.entities import Pair
from ontosim.ontology.axioms import get_disjoint_classes
from ontosim.ontology.identifiers import IS_A
from ontosim.ontology.model import Ontology

_MAX_RETRIES = 2


class Conflict(NamedTuple):
    """A disjointness violation. Target class indices follow those of the source."""

    unsatisfiable_class: int
    disjoint: Pair
    others: list[Pair]
    """The higher-priority mappings involved."""


def explain_conflicts(
    source: Ontology, target: Ontology, accepted: list[Pair], ranked: Iterable[Pair]
) -> dict[Pair, str]:
    """Return the reason to remove each conflicting pair. Conflicts of `accepted` pairs emit a warning."""
    conflicts = _minimize_conflicts(source, target, accepted, list(ranked))
    reasons = {pair: _format_conflict(conflict, source, target) for pair, conflict in conflicts.items()}
    if known_conflicts := [(a, b) for a, b in accepted if (a, b) in reasons]:
        a, b = known_conflicts[0]
        emit_warning(
            f"{len(known_conflicts):,} of the known mappings violate disjointness axioms, and are kept. "
            f'The first is "{source.labels[a]}" = "{target.labels[b]}": {reasons[a, b]}.'
        )
    return reasons


def _minimize_conflicts(
    source: Ontology, target: Ontology, accepted: list[Pair], ranked: list[Pair]
) -> dict[Pair, Conflict]:
    """Retry with the mappings in most conflicts last: one homonym can conflict with many correct ones."""
    conflicts = find_conflicts(source, target, accepted, ranked)
    for _ in range(_MAX_RETRIES):
        conflict_counts = Counter(other for conflict in conflicts.values() for other in conflict.others)
        demoted = {max(c.others, key=conflict_counts.__getitem__) for c in conflicts.values() if c.others}
        demoted = {pair for pair in demoted if conflict_counts[pair] > 1}
        if not demoted:
            break
        ranked = sorted(ranked, key=demoted.__contains__)
        retried = find_conflicts(source, target, accepted, ranked)
        if len(retried) >= len(conflicts):
            break
        conflicts = retried
    return conflicts


def find_conflicts(
    source: Ontology, target: Ontology, accepted: Iterable[Pair], ranked: Iterable[Pair]
) -> dict[Pair, Conflict]:
    """Return the mappings that conflict with earlier ones. `accepted` mappings are applied regardless."""
    groups = _index_disjointness_axioms(source, target)
    if not groups:
        return {}
    merged, conflicts = _MergedHierarchy(source, target, groups), {}
    for pairs, is_forced in ((accepted, True), (ranked, False)):
        for a, b in pairs:
            if a < len(source) and b < len(target) and (conflict := merged.add_mapping(a, b, is_forced)):
                conflicts[a, b] = conflict
    return conflicts


def _format_conflict(conflict: Conflict, source: Ontology, target: Ontology) -> str:
    labels = (source.labels, target.labels)

    def format_label(index: int) -> str:
        return f'"{labels[0][index] if index < len(source) else labels[1][index - len(source)]}"'

    first, second = map(format_label, conflict.disjoint)
    side = "source" if conflict.disjoint[0] < len(source) else "target"
    others = ", ".join(f"{format_label(a)} = {format_label(b + len(source))}" for a, b in conflict.others)
    consequence = f"it would put {format_label(conflict.unsatisfiable_class)} under both {first} and {second}"
    return f"{f'with {others}, ' if others else ''}{consequence}, which are disjoint in the {side}"


def _index_disjointness_axioms(source: Ontology, target: Ontology) -> dict[int, set[int]]:
    """Map each class to the indices of the disjointness axioms that contain it."""
    groups = defaultdict(set)
    axioms = [(side, offset, axiom) for side, offset in ((source, 0), (target, len(source))) for axiom in side.axioms]
    for index, (side, offset, axiom) in enumerate(axioms):
        for member in get_disjoint_classes(axiom):
            if member in side.numbers:
                groups[side.numbers[member] + offset].add(index)
    return groups


class _MergedHierarchy:
    def __init__(self, source: Ontology, target: Ontology, groups: dict[int, set[int]]) -> None:
        self._offset, size = len(source), len(source) + len(target)
        self._children: list[list[int]] = [[] for _ in range(size)]
        self._parents: list[list[int]] = [[] for _ in range(size)]
        for side, offset in ((source, 0), (target, len(source))):
            children, parents = ((indices + offset).tolist() for indices in side.edges([IS_A]))
            for child, parent in zip(children, parents, strict=True):
                self._children[parent].append(child)
                self._parents[child].append(parent)

        @cache
        def find_disjoint_pair(ancestors: frozenset[int]) -> Pair | None:
            pairs = combinations(sorted(ancestors), 2)
            return next(((a, b) for a, b in pairs if not groups[a].isdisjoint(groups[b])), None)

        self._find_disjoint_pair = find_disjoint_pair
        self._ancestors: list[frozenset[int]] = [frozenset()] * size
        for member in groups:
            deque(self._propagate_to_subclasses([member], frozenset([member])), maxlen=0)

    def add_mapping(self, a: int, b: int, is_forced: bool) -> Conflict | None:
        b += self._offset
        # A class that is already unsatisfiable is not attributed to this mapping.
        if self._find_disjoint_pair(self._ancestors[a]) or self._find_disjoint_pair(self._ancestors[b]):
            return None
        for x, y in ((a, b), (b, a)):
            self._children[x].append(y)
            self._parents[x].append(y)
        conflict, undo_log = None, {}
        for changed, previous in self._propagate_to_subclasses([a, b], self._ancestors[a] | self._ancestors[b]):
            undo_log[changed] = previous
            disjoint = None if conflict else self._find_disjoint_pair(self._ancestors[changed])
            if disjoint and not self._find_disjoint_pair(previous):
                others = self._find_mappings_on_paths(changed, disjoint) - {(a, b - self._offset)}
                conflict = Conflict(changed, disjoint, sorted(others))
                if not is_forced:
                    for index, ancestors in undo_log.items():
                        self._ancestors[index] = ancestors
                    for edges in (self._children[a], self._children[b], self._parents[a], self._parents[b]):
                        edges.pop()
                    break
        return conflict

    def _propagate_to_subclasses(
        self, roots: list[int], new_ancestors: frozenset[int]
    ) -> Iterator[tuple[int, frozenset[int]]]:
        """Yield each class that gains an ancestor, with its previous ancestor set."""
        queue, extend = deque(roots), cache(new_ancestors.union)
        while queue:
            if not new_ancestors <= (previous := self._ancestors[index := queue.popleft()]):
                self._ancestors[index] = extend(previous)
                yield index, previous
                queue += self._children[index]

    def _find_mappings_on_paths(self, start: int, ancestors: Pair) -> set[Pair]:
        predecessors, queue = {start: start}, deque([start])
        while not all(ancestor in predecessors for ancestor in ancestors):
            for parent in self._parents[child := queue.popleft()]:
                if parent not in predecessors:
                    predecessors[parent] = child
                    queue.append(parent)
        mappings = set()
        for ancestor in ancestors:
            path = [ancestor]
            while path[-1] != start:
                path.append(predecessors[path[-1]])
            steps = map(sorted, pairwise(path))
            mappings |= {(low, high - self._offset) for low, high in steps if low < self._offset <= high}
        return mappings
