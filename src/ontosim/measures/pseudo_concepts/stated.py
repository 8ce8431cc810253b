"""The statements that an ontology asserts directly about each concept (theorems 2.1, 3.1, 4 and 6)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ontosim.measures.pseudo_concepts.properties import Properties
from ontosim.measures.pseudo_concepts.statements import Statements
from ontosim.measures.pseudo_concepts.symbols import NOT, SOME, SymbolKind, Symbols
from ontosim.ontology.axioms import NOTHING, THING, Expression, iter_operands
from ontosim.ontology.document import Kind, Link
from ontosim.ontology.model import Ontology

_AND, _OR, _COMPLEMENT = "ObjectIntersectionOf", "ObjectUnionOf", "ObjectComplementOf"
_RESTRICTIONS = {
    "SomeValuesFrom": SOME,
    "AllValuesFrom": "allValuesFrom",
    "HasValue": "hasValue",
    "HasSelf": "hasSelf",
    "MinCardinality": "minCardinality",
    "MaxCardinality": "maxCardinality",
    "ExactCardinality": "cardinality",
}
# not (some B) is equivalent to only (not B), so both yield the same components.
_DUALS = {SOME: "allValuesFrom", "allValuesFrom": SOME}


class _Phrase(NamedTuple):
    components: tuple[int, ...] = ()
    targets: tuple[int, ...] = ()


def collect_asserted_statements(ontology: Ontology, symbols: Symbols, properties: Properties) -> Statements:
    reader = _Reader(ontology, symbols, properties)
    rows = np.array([*reader.iter_domain_statements(), *reader.iter_axiom_statements()], dtype=np.int64).reshape(-1, 3)
    return reader.read_links().concatenate(Statements(*rows.T))


class _Reader:
    def __init__(self, ontology: Ontology, symbols: Symbols, properties: Properties) -> None:
        self._ontology = ontology
        self._symbols = symbols
        self._properties = properties
        self._is_in_range = False

    def read_links(self) -> Statements:
        ontology, symbols = self._ontology, self._symbols
        is_used = np.ones(len(symbols), dtype=bool)
        is_used[list(self._properties.excluded)] = False
        links = ontology.links[:, is_used[ontology.links[1]] & (ontology.links[3] != Link.IMPLIED)]
        statements = Statements(*links[:3].astype(np.int64))
        fillers = statements.fillers
        if fillers.max(initial=0) >= len(ontology):
            is_thing = fillers == symbols.intern_name(THING)
            fillers[is_thing] = statements.select(is_thing).map_heads(
                lambda p: symbols.intern_phrase(*self._build_range_phrase(p, False))
            )
        is_existential = links[3] != Link.RELATED
        statements.heads[is_existential] = statements.select(is_existential).map_heads(
            lambda relation: symbols.intern_head(relation, SOME)
        )
        return statements

    def iter_domain_statements(self) -> Iterator[tuple[int, int, int]]:
        unused = self._properties.excluded.union(self._ontology.of_kind(Kind.OBSOLETE).tolist())
        for relation, domains in sorted(self._properties.domains.items()):
            if relation not in unused:
                filler = self._symbols.intern_phrase(*self._build_range_phrase(relation, False))
                for domain in iter_operands((_AND, *domains), _AND):
                    for concept in self._resolve_concepts(*iter_operands(domain, _OR)):
                        yield concept, relation, filler

    def iter_axiom_statements(self) -> Iterator[tuple[int, int, int]]:
        axioms = [a for a in self._ontology.axioms if a[0] in ("SubClassOf", "EquivalentClasses")]
        # Sort, so that symbol indices do not depend on the order of axioms in the file.
        for kind, *members in sorted(axioms, key=repr):
            subjects, conditions = (members[:1], members[1:]) if kind == "SubClassOf" else (members, members)
            for concept in self._resolve_concepts(*subjects):
                for head, filler in self._iter_conditions((_AND, *conditions), False):
                    yield concept, head, self._symbols.intern_phrase(*filler)

    def _resolve_concepts(self, *expressions: Expression) -> list[int]:
        indices = self._ontology.numbers
        return [indices[name] for name in expressions if isinstance(name, str) and name in indices]

    def _iter_conditions(self, expression: Expression, negated: bool) -> Iterator[tuple[int, _Phrase]]:
        """Yield the head and filler of each conjunct of `expression`, except named superclasses."""
        kind = "" if isinstance(expression, str) else expression[0]
        if kind == _COMPLEMENT:
            yield from self._iter_conditions(expression[1], not negated)
        elif kind == (_OR if negated else _AND):
            for member in sorted(expression[1:], key=repr):
                yield from self._iter_conditions(member, negated)
        elif _get_restriction_name(kind):
            yield from self._iter_restriction(expression, negated)
        elif negated or not all(isinstance(m, str) or m[0] == "ObjectOneOf" for m in iter_operands(expression, _OR)):
            yield self._symbols.empty_phrase, self._build_phrase(expression, negated)

    def _iter_restriction(self, expression: Expression, negated: bool) -> Iterator[tuple[int, _Phrase]]:
        """Yield the head and the filler, unless the property is excluded."""
        kind, arguments = expression[0], list[Any](expression[1:])
        name = _get_restriction_name(kind)
        if kind.endswith("Cardinality"):
            name = f"{name} {arguments.pop(0)}"
        relation = self._properties.intern_property(arguments[0])
        if relation in self._properties.excluded:
            return
        filler = arguments[1] if arguments[1:] else THING
        if name in ("cardinality 0", "maxCardinality 0"):
            name, negated = SOME, not negated
        elif name == "allValuesFrom" and filler == NOTHING:
            name, negated, filler = SOME, not negated, THING
        if kind.startswith("Data"):
            self._properties.datatype.add(relation)
            phrase = _Phrase()
        elif name == "hasValue":
            phrase = self._build_name_phrase(str(filler), negated, SymbolKind.INDIVIDUAL)
        else:
            phrase = (
                self._build_range_phrase(relation, negated) if filler == THING else self._build_phrase(filler, negated)
            )
        if negated:
            name = _DUALS[name] if name in _DUALS and phrase.components else NOT + name
        yield self._symbols.intern_head(relation, name), phrase

    def _build_range_phrase(self, relation: int, negated: bool) -> _Phrase:
        if self._is_in_range:  # A range can mention its own property, so prevent recursion.
            return _Phrase()
        self._is_in_range = True
        phrase = self._build_phrase((_AND, *self._properties.ranges.get(relation, ())), negated)
        self._is_in_range = False
        return phrase

    def _build_phrase(self, expression: Expression, negated: bool) -> _Phrase:
        if isinstance(expression, str):
            return (
                _Phrase() if expression == THING else self._build_name_phrase(expression, negated, SymbolKind.CONCEPT)
            )
        kind = expression[0]
        if kind == _COMPLEMENT:
            return self._build_phrase(expression[1], not negated)
        if kind in (_AND, _OR):
            members = sorted(set(iter_operands(expression, kind)), key=repr)
            return self._join_phrases([self._build_phrase(m, negated) for m in members], (kind == _OR) != negated)
        if kind == "ObjectOneOf":
            individuals = sorted(set(expression[1:]))
            return self._join_phrases(
                [self._build_name_phrase(i, negated, SymbolKind.INDIVIDUAL) for i in individuals], not negated
            )
        if _get_restriction_name(kind):
            for head, filler in self._iter_restriction(expression, negated):
                return _Phrase((head, *filler.components))
        return _Phrase()

    def _build_name_phrase(self, name: str, negated: bool, role: SymbolKind) -> _Phrase:
        if name.startswith("_:"):
            return _Phrase()
        symbol = self._symbols.intern_name(name, role)
        if negated:
            return _Phrase((self._symbols.intern_complement(symbol),))
        return _Phrase((symbol,), (symbol,))

    def _join_phrases(self, members: list[_Phrase], is_union: bool) -> _Phrase:
        """Interleave the operator between the members, as in the paper's definition 1."""
        components: list[int] = []
        for member in members:
            if components and member.components:
                components.append(
                    self._symbols.intern_word("unionOf" if is_union else "intersectionOf", SymbolKind.OPERATOR)
                )
            components += member.components
        return _Phrase(tuple(components), tuple(target for member in members for target in member.targets))


def _get_restriction_name(kind: str) -> str:
    return _RESTRICTIONS.get(kind.removeprefix("Object").removeprefix("Data"), "")
