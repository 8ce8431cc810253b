"""Property axioms: domains, ranges, inverses and characteristics."""

from collections import defaultdict
from collections.abc import Collection

from ontosim.measures.pseudo_concepts.symbols import SymbolKind, Symbols
from ontosim.ontology.axioms import THING, Expression
from ontosim.ontology.document import Link
from ontosim.ontology.model import Ontology


class Properties:
    def __init__(self, ontology: Ontology, symbols: Symbols, excluded: Collection[int]) -> None:
        self._symbols = symbols
        self.excluded = set(excluded)
        self.inverse: dict[int, int] = {}
        self.datatype: set[int] = set()
        self.functional: set[int] = set()
        self.inverse_functional: set[int] = set()
        self.transitive: set[int] = set()
        self.symmetric: set[int] = set(ontology.links[1][ontology.links[3] == Link.RELATED].tolist())
        self.domains: defaultdict[int, list[Expression]] = defaultdict(list)
        self.ranges: defaultdict[int, list[Expression]] = defaultdict(list)
        self._read_inverses(ontology)
        self._read_characteristics(ontology)
        self._infer_from_inverses()

    def intern_property(self, expression: Expression) -> int:
        if isinstance(expression, str):
            return self._symbols.intern_name(expression, SymbolKind.PROPERTY)
        forward = self.intern_property(expression[1])
        if forward in self.inverse:
            return self.inverse[forward]
        anonymous = self._symbols.intern_modified("inverseOf", forward, SymbolKind.PROPERTY)
        if forward in self.excluded:
            self.excluded.add(anonymous)
        return anonymous

    def _read_inverses(self, ontology: Ontology) -> None:
        pairs = []
        for axiom in ontology.axioms:
            match axiom:
                case ("InverseObjectProperties", str(one), str(other)) | (
                    "EquivalentObjectProperties",
                    str(one),
                    ("ObjectInverseOf", str(other)),
                ):
                    pairs += [(one, other), (other, one)]
        for one, other in sorted(pairs):
            self.inverse.setdefault(self.intern_property(one), self.intern_property(other))

    def _read_characteristics(self, ontology: Ontology) -> None:
        characteristics = {
            "FunctionalObjectProperty": self.functional,
            "FunctionalDataProperty": self.functional,
            "InverseFunctionalObjectProperty": self.inverse_functional,
            "TransitiveObjectProperty": self.transitive,
            "SymmetricObjectProperty": self.symmetric,
        }
        alternatives = defaultdict(list)
        for kind, *arguments in ontology.axioms:
            if kind in characteristics:
                characteristics[kind].add(self.intern_property(arguments[0]))
            elif kind in ("ObjectPropertyDomain", "DataPropertyDomain", "DomainIncludes") and arguments[1] != THING:
                self.domains[self.intern_property(arguments[0])].append(arguments[1])
            elif kind == "ObjectPropertyRange" and arguments[1] != THING:
                self.ranges[self.intern_property(arguments[0])].append(arguments[1])
            elif kind == "RangeIncludes":
                alternatives[self.intern_property(arguments[0])].append(arguments[1])
            if kind in ("FunctionalDataProperty", "DataPropertyDomain"):
                self.datatype.add(self.intern_property(arguments[0]))
        for relation, members in alternatives.items():
            self.ranges[relation].append(("ObjectUnionOf", *members))

    def _infer_from_inverses(self) -> None:
        asserted_domains, asserted_ranges = dict(self.domains), dict(self.ranges)
        for relation, inverse in self.inverse.items():
            self.domains.setdefault(relation, asserted_ranges.get(inverse, []))
            self.ranges.setdefault(relation, asserted_domains.get(inverse, []))
