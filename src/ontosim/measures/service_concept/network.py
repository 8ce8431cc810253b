"""An ontology as a fuzzy associative network."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from ontosim._core.arrays import CsrMatrix
from ontosim._core.validation import check_choice, check_fraction
from ontosim.measures.pseudo_concepts.model import resolve_excluded_relations
from ontosim.measures.registry import ExplanationText, MeasureImplementation, MeasureInputs
from ontosim.measures.service_concept.routes import (
    GENERAL,
    MODES,
    NEGATIVE,
    POSITIVE,
    SPECIFIC,
    Edge,
    Route,
    find_strongest_routes,
)
from ontosim.measures.service_concept.strengths import RouteStrengthScorer
from ontosim.ontology.axioms import get_disjoint_classes
from ontosim.ontology.document import Link
from ontosim.ontology.graph import contract_edges

_KIND_NAMES = {
    GENERAL: "generalisation",
    SPECIFIC: "specialisation",
    POSITIVE: "positive association",
    NEGATIVE: "negative association",
}


def build_network_measure(
    context: MeasureInputs,
    mode: str = "tables",
    strength: float = 0.9,
    related: float = 0.9,
    exclude: Sequence[str] = (),
) -> MeasureImplementation:
    check_choice("mode", mode, MODES)
    check_fraction("strength", strength)
    check_fraction("related", related)
    parents = context.taxonomy.component_parents
    edges = {
        GENERAL: (parents, strength),
        SPECIFIC: (parents.transpose(parents.row_count), strength),
        POSITIVE: (_collect_associations(context, exclude), related),
    }
    scorer = RouteStrengthScorer(context.taxonomy.component_index, edges, mode)
    scorer.groups = context.aspects
    return MeasureImplementation(scorer, _Explainer(context, edges, mode).explain)


def _collect_associations(context: MeasureInputs, exclude: Sequence[str]) -> CsrMatrix:
    ontology, aspect = context.ontology, context.taxonomy.aspect
    _, relation, target, kind = ontology.links
    is_used = ~np.isin(relation, resolve_excluded_relations(ontology, exclude))
    endpoints = ontology.links[::2, is_used & (kind == Link.RELATED) & (target < len(ontology))]
    endpoints = endpoints[:, aspect[endpoints[0]] == aspect[endpoints[1]]]
    return contract_edges(
        context.taxonomy.component_index,
        CsrMatrix.from_pairs(endpoints.ravel(), endpoints[::-1].ravel(), len(ontology)),
    )


class _Explainer:
    def __init__(self, context: MeasureInputs, edges: dict[str, tuple[CsrMatrix, float]], mode: str) -> None:
        self._context = context
        self._edges = edges
        self._rules = MODES[mode]

    def explain(self, a: int, b: int) -> ExplanationText:
        a, b = self._context.taxonomy.component_index[[a, b]].tolist()
        if a == b:
            return ExplanationText("the same concept", {})
        # The search stops at the first positive route, so a negative route is found only if it is stronger.
        routes_by_sign: dict[bool, list[tuple[int, Route]]] = {False: [], True: []}
        for source, target in ((a, b), (b, a)):
            for route in find_strongest_routes(self._iter_edges, source, target, self._rules):
                routes_by_sign[route.kind == NEGATIVE].append((source, route))
                if route.kind != NEGATIVE:
                    break
        positive, negative = (max(routes, key=_get_strength, default=None) for routes in routes_by_sign.values())
        summary, details = "no route with a strength of 0.1 or more", {}
        if positive:
            summary = f"{_KIND_NAMES[positive[1].kind]}: {self._format_route(*positive)}"
            details["Strength along the route"] = self._format_strengths(positive[1])
        if negative and (not positive or _get_strength(negative) > _get_strength(positive)):
            summary += f"; but a negative association of {negative[1].strength:.4g}"
            details["Negative route"] = self._format_route(*negative)
        return ExplanationText(summary, details)

    def _iter_edges(self, node: int) -> Iterator[Edge]:
        for kind, (rows, strength) in self._edges.items():
            yield from (Edge(kind, strength, target) for target in rows.get_row(node).tolist())
        for group in self._disjoint_groups.get(node, ()):
            yield from (Edge(NEGATIVE, 1, target) for target in group if target != node)

    @cached_property
    def _disjoint_groups(self) -> dict[int, list[list[int]]]:
        ontology, node = self._context.ontology, self._context.taxonomy.component_index
        groups = defaultdict(list)
        for axiom in ontology.axioms:
            members = [ontology.numbers[name] for name in get_disjoint_classes(axiom) if name in ontology.numbers]
            nodes = sorted(set(node[members].tolist()))
            for member in nodes:
                groups[member].append(nodes)
        return {member: sorted(lists) for member, lists in groups.items()}

    def _format_route(self, source: int, route: Route) -> str:
        name = self._context.format_concept
        return " ".join(
            [name(source), *(f"-{edge.kind} {edge.strength:g}-> {name(edge.target)}" for edge in route.edges)]
        )

    def _format_strengths(self, full_route: Route) -> str:
        route, stages = Route(), []
        for edge in full_route.edges:
            route = route.append_edge(edge, self._rules) or route
            stages.append(f"{route.kind} {route.strength:.4g}")
        return ", ".join(stages)


def _get_strength(sourced_route: tuple[int, Route]) -> float:
    return round(sourced_route[1].strength, 12)
