"""Map triples to axioms: section 3 of "OWL 2 Mapping to RDF Graphs", relaxed for OWL 1, OWL Full and RDFS.

A blank node is a name that starts with "_:". The output order depends only on the input order.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, compress, filterfalse
from operator import not_
from typing import Any

import numpy as np

from ontosim.errors import InputError
from ontosim.formats.ontologies import rdf_vocabulary as terms
from ontosim.formats.ontologies.rdf_vocabulary import INVERSE, ON_PROPERTY, Term, Triples, expand_names
from ontosim.ontology.axioms import MAX_NESTING, NESTING_MESSAGE, OWL, RDF, RDFS, SKOS_XL, THING, XSD, Axiom
from ontosim.ontology.columns import Literals, Pairs


class _MalformedError(Exception):
    """A construct is incomplete or cyclic, or has a literal where a node belongs."""


def to_axioms(triples: Triples) -> list[Axiom]:
    """Return the header, declarations and logical axioms, then the assertions, singly or in columns."""
    graph = _Graph(triples)
    logical = list(graph.iter_logical_axioms())
    return [*graph.iter_header(), *graph.iter_declarations(), *logical, *graph.collect_assertions()]


def _is_blank(term: Term) -> bool:
    return term[:2] == "_:"


def _exclude_subjects(pairs: Pairs[Term], subjects: set[Any]) -> Pairs[Term]:
    if not subjects or subjects.isdisjoint(pairs.subjects):
        return pairs
    return pairs.take(np.flatnonzero([subject not in subjects for subject in pairs.subjects]))


def _has_only_literals(pairs: Pairs[Term]) -> bool:
    return isinstance(pairs.get_columns()[1], Literals) or str not in map(type, pairs.values)


class _Graph:
    def __init__(self, triples: Triples) -> None:
        self.nodes: dict[Term, dict[str, Any]] = defaultdict(dict)  # Expressions and list cells.
        self.instances: dict[Term, dict[str, None]] = defaultdict(dict)
        self.logical_triples: dict[str, list[tuple[str, Term]]] = {}
        self.assertion_triples: Triples = {}
        nodes, instances = self.nodes, self.instances
        for predicate, pairs in triples.items():
            if predicate == terms.TYPE:
                for subject, value in pairs:
                    instances[value][subject] = None
            elif predicate in terms.STRUCTURAL_PREDICATES:
                for subject, value in pairs:
                    nodes[subject][predicate] = value
            elif predicate in terms.AXIOMS:
                self.logical_triples[predicate] = list(dict.fromkeys(pairs))
            else:
                self.assertion_triples[predicate] = pairs
        # On a blank node, owl:inverseOf makes an expression instead.
        self.logical_triples[INVERSE] = [
            pair for pair in dict.fromkeys(triples.get(INVERSE, ())) if pair[0][:2] != "_:"
        ]
        self.literal_predicates = {name for name, pairs in self.assertion_triples.items() if _has_only_literals(pairs)}
        self.datatypes = self.get_instances(RDFS + "Datatype", OWL + "DataRange")
        self.declared_kinds = {
            name: kind for iri, kind in terms.PROPERTY_KINDS.items() for name in self.get_instances(iri)
        }
        self.kinds: dict[Term, str] = dict.fromkeys(terms.ANNOTATIONS, "Annotation")
        self.kinds.update(self.declared_kinds.items())
        self.used_properties = self.get_instances(RDF + "Property", OWL + "DeprecatedProperty")
        self.open_expressions: set[Term] = set()
        self.is_data_cache: dict[Term, bool] = {}
        self.blank_ids: dict[Term, str] = {}
        facets = (name for name in self.assertion_triples if name.startswith((XSD, RDF + "langRange")))
        self.facets: dict[Term, tuple[str, Term]] = {
            node: (name, limit) for name in facets for node, limit in self.assertion_triples[name]
        }
        # Shared blank nodes can encode an expression of exponential size, so expansion has a step budget.
        self.remaining_steps = 100_000 + 10 * sum(len(pairs.subjects) for pairs in triples.values())
        self.infer_kinds()
        self.simple_restrictions = self.find_simple_restrictions(triples.get(terms.SOME_VALUES, Pairs()))

    def find_simple_restrictions(self, fillers: Pairs[Term]) -> dict[Term, Axiom]:
        """Find the `named property some named class` restrictions, which dominate large ontologies."""
        return {
            name: ("ObjectSomeValuesFrom", on_property, filler)
            for name, filler in dict(iter(fillers)).items()
            if len(node := self.nodes[name]) == 2
            and type(on_property := node.get(ON_PROPERTY)) is str
            and type(filler) is str
            and on_property[:2] != "_:" != filler[:2]
            and self.kinds[on_property] != "Data"
        }

    def get_instances(self, *types: str) -> dict[str, None]:
        return {name: None for iri in types for name in self.instances.get(iri, ())}

    def is_data(self, term: Term) -> bool:
        """Whether a term is a literal or a data range."""
        if (result := self.is_data_cache.get(term)) is None:
            result = self.is_data_cache[term] = self.reaches_data(term)
        return result

    def reaches_data(self, term: Term) -> bool:
        """Follow the first member of each connective, until a data range or a class."""
        for _ in range(MAX_NESTING):
            if not isinstance(term, str) or term in self.datatypes or term.startswith(terms.DATATYPES):
                return True
            if not (node := self.nodes.get(term)):
                break
            if not terms.DATA_CONSTRUCTORS.isdisjoint(node):
                return True
            for predicate in terms.MEMBER_PREDICATES:
                if predicate in node:
                    term = node[predicate]
                    break
            else:
                break
        return False

    def infer_kinds(self) -> None:
        """Infer each undeclared property's kind from its range, restrictions, values and related properties."""
        evidence: list[tuple[Term, Term]] = [*self.logical_triples.get(terms.RANGE, ())]
        evidence += [(name, THING) for pair in self.logical_triples[INVERSE] for name in pair]
        related_properties: dict[Term, list[Term]] = defaultdict(list)
        for predicate in terms.PROPERTY_PAIRS:
            for subject, value in self.logical_triples.get(predicate, ()):
                related_properties[subject].append(value)
                related_properties[value].append(subject)
        fillers = (*terms.QUANTIFIERS, *expand_names(OWL, "hasValue onClass onDataRange"))
        for node in self.nodes.values():
            if ON_PROPERTY in node and node[ON_PROPERTY] not in self.kinds:
                evidence += [(node[ON_PROPERTY], node[key]) for key in fillers if key in node]
        evidence += [
            (name, RDFS + "Literal" if name in self.literal_predicates else pairs.values[0])
            for name, pairs in self.assertion_triples.items()
        ]
        for name, example in evidence:
            if name not in self.kinds:
                self.kinds[name] = "Data" if self.is_data(example) else "Object"
        queue = [name for name in related_properties if name in self.kinds]
        for name in queue:  # Breadth-first: the queue grows during iteration.
            for related in related_properties[name]:
                if related not in self.kinds:
                    self.kinds[related] = self.kinds[name]
                    queue.append(related)

    def get_kind(self, name: Term) -> str:
        return self.kinds.get(name, "Object")

    def consume_step(self) -> None:
        self.remaining_steps -= 1
        if self.remaining_steps < 0:
            raise InputError("shared blank nodes expand too far; replace them with named classes")

    def read_list(self, cell: Term) -> list[Term]:
        members_by_cell: dict[Term, Term] = {}
        while cell != terms.NIL:
            self.consume_step()
            node = self.nodes.get(cell, {})
            if cell in members_by_cell or terms.FIRST not in node or terms.REST not in node:
                raise _MalformedError
            members_by_cell[cell], cell = node[terms.FIRST], node[terms.REST]
        return list(members_by_cell.values())

    def convert_value(self, term: Term) -> Term:
        """Convert an individual or a literal. The parser's random blank node ids become sequential ones."""
        return self.blank_ids.setdefault(term, f"_:b{len(self.blank_ids)}") if _is_blank(term) else term

    def convert_property(self, term: Term) -> Term:
        is_inverse = _is_blank(term)
        name = self.nodes.get(term, {}).get(INVERSE) if is_inverse else term
        if not isinstance(name, str) or _is_blank(name):
            raise _MalformedError
        self.used_properties[name] = None
        return ("ObjectInverseOf", name) if is_inverse else name

    def convert_expression(self, term: Term) -> Term:
        """Convert a class expression or a data range."""
        if not isinstance(term, str):
            raise _MalformedError
        if not term.startswith("_:"):
            return term
        if term in self.simple_restrictions and len(self.open_expressions) < MAX_NESTING:
            self.consume_step()
            restriction = self.simple_restrictions[term]
            self.used_properties[restriction[1]] = None
            return restriction
        if term in self.open_expressions:
            raise _MalformedError
        if len(self.open_expressions) >= MAX_NESTING:
            raise InputError(NESTING_MESSAGE)
        self.consume_step()
        self.open_expressions.add(term)
        try:
            constructor = next(filter(terms.CONSTRUCTORS.__contains__, self.nodes.get(term, ())), "")
            return self.build_expression(term, constructor)
        finally:
            self.open_expressions.remove(term)

    def build_expression(self, term: Term, constructor: str) -> Axiom:
        if not constructor:
            raise _MalformedError
        node = self.nodes[term]
        if constructor == ON_PROPERTY:
            return self.build_restriction(node)
        kind = "Data" if self.is_data(term) else "Object"
        if constructor in terms.COMPLEMENTS:
            return (kind + "ComplementOf", self.convert_expression(node[constructor]))
        if constructor in terms.CONNECTIVES:
            convert = self.convert_value if constructor == OWL + "oneOf" else self.convert_expression
            if members := self.read_list(node[constructor]):
                return (kind + terms.CONNECTIVES[constructor], *map(convert, members))
            raise _MalformedError
        facets = [self.facets.get(item) for item in self.read_list(node.get(OWL + "withRestrictions", ""))]
        if not all(facets):
            raise _MalformedError
        arguments = (self.convert_value(part) for facet in facets for part in facet or ())
        return ("DatatypeRestriction", self.convert_expression(node[constructor]), *arguments)

    def build_restriction(self, node: dict[str, Any]) -> Axiom:
        on_property = self.convert_property(node[ON_PROPERTY])
        kind = "Data" if self.get_kind(on_property) == "Data" else "Object"
        for key, value in node.items():
            if key in terms.QUANTIFIERS:
                return (kind + terms.QUANTIFIERS[key], on_property, self.convert_expression(value))
            if key == OWL + "hasValue":
                kind = "Object" if isinstance(value, str) else "Data"
                return (kind + "HasValue", on_property, self.convert_value(value))
            if key == OWL + "hasSelf":
                return ("ObjectHasSelf", on_property)
            if key in terms.CARDINALITIES and isinstance(value, tuple):
                digits = value[1].strip().removeprefix("+")
                if digits.isdecimal() and len(digits) < 20:
                    filler = [node[part] for part in expand_names(OWL, "onClass onDataRange") if part in node]
                    arguments = int(digits), on_property, *map(self.convert_expression, filler[:1])
                    return (kind + terms.CARDINALITIES[key], *arguments)
        raise _MalformedError

    def iter_logical_axioms(self) -> Iterator[Axiom]:
        for predicate, pairs in self.logical_triples.items():
            name = terms.AXIOMS[predicate].format("Object")
            if predicate == terms.SUBCLASS:  # Most axioms of a large ontology relate two named classes.
                is_edge = [type(value) is str and subject[:2] != "_:" != value[:2] for subject, value in pairs]
                if any(is_edge):
                    yield ("SubClassColumn", *zip(*compress(pairs, is_edge), strict=True))
                pairs = list(compress(pairs, map(not_, is_edge)))
            for subject, value in pairs:
                if predicate == terms.SUBCLASS and value in self.simple_restrictions and subject[:2] != "_:":
                    yield (name, subject, self.convert_expression(value))
                else:
                    yield self.build_or_skip(name, self.build_axiom, subject, predicate, value)
        for value, subjects in self.instances.items():
            is_built_in = str(value).startswith(terms.BUILT_IN) or value in terms.AUXILIARY_TYPES
            if value in terms.SKIPPED:
                yield from [("Skipped", terms.SKIPPED[value])] * len(subjects)
            elif value in terms.CHARACTERISTICS or value in terms.NARY_AXIOMS or not is_built_in:
                name = terms.NARY_AXIOMS.get(str(value), "ClassAssertion")
                yield from (self.build_or_skip(name, self.build_type_axiom, subject, value) for subject in subjects)
        # OWL 1 defines a class by putting the constructor on the class itself.
        for term, node in self.nodes.items():
            if term[:2] != "_:":
                for constructor in filter(terms.CONSTRUCTORS.__contains__, node):
                    yield self.build_or_skip("EquivalentClasses", self.build_definition, term, constructor)

    def build_or_skip(self, name: str, build: Callable[..., Axiom], *arguments: Term) -> Axiom:
        try:
            return build(*arguments)
        except _MalformedError:
            return ("Skipped", name)

    def build_definition(self, name: str, constructor: str) -> Axiom:
        axiom_type = "DatatypeDefinition" if self.is_data(name) else "EquivalentClasses"
        return (axiom_type, name, self.build_expression(name, constructor))

    def build_axiom(self, subject: str, predicate: str, value: Term) -> Axiom:
        axiom_type = terms.AXIOMS[predicate]
        if axiom_type == "DisjointUnion":
            return (axiom_type, self.convert_expression(subject), *map(self.convert_expression, self.read_list(value)))
        if predicate in terms.CLASS_AXIOMS:
            if axiom_type == "EquivalentClasses" and (subject in self.datatypes or self.is_data(value)):
                axiom_type = "DatatypeDefinition"
            return (axiom_type, self.convert_expression(subject), self.convert_expression(value))
        if predicate in terms.INDIVIDUAL_AXIOMS and isinstance(value, str):
            return (axiom_type, self.convert_value(subject), self.convert_value(value))
        if predicate == terms.IMPORTS and not _is_blank(value):
            return (axiom_type, value if isinstance(value, str) else value[1].strip())
        if predicate not in terms.PROPERTY_AXIOMS:
            raise _MalformedError
        if predicate == OWL + "propertyChainAxiom":
            property_chain = ("ObjectPropertyChain", *map(self.convert_property, self.read_list(value)))
            return (axiom_type, property_chain, self.convert_property(subject))
        kind = self.get_kind(subject)
        if kind == "Annotation" and axiom_type.startswith(("Equivalent", "Disjoint")):  # OWL 2 has no such axiom.
            return ("AnnotationAssertion", predicate, subject, self.convert_value(value))
        convert = self.convert_property if predicate in terms.PROPERTY_PAIRS else self.convert_expression
        return (axiom_type.format(kind), self.convert_property(subject), convert(value))

    def build_type_axiom(self, subject: str, value: str) -> Axiom:
        if characteristic := terms.CHARACTERISTICS.get(value):
            kind = "Data" if characteristic == "Functional" and self.get_kind(subject) == "Data" else "Object"
            return (f"{characteristic}{kind}Property", self.convert_property(subject))
        if value in terms.NARY_AXIOMS:
            node = self.nodes.get(subject, {})
            members = self.read_list(node.get(OWL + "members") or node.get(OWL + "distinctMembers", ""))
            if value == OWL + "AllDifferent":
                return (terms.NARY_AXIOMS[value], *map(self.convert_value, members))
            if value == OWL + "AllDisjointClasses":
                return (terms.NARY_AXIOMS[value], *map(self.convert_expression, members))
            kind = "Data" if "Data" in map(self.get_kind, members) else "Object"
            return (f"Disjoint{kind}Properties", *map(self.convert_property, members))
        return ("ClassAssertion", self.convert_expression(value), self.convert_value(subject))

    def find_ontology(self) -> str | None:
        # OWL 1 also types the ontologies that a header references as owl:Ontology.
        names = self.get_instances(OWL + "Ontology")
        if len(names) > 1:
            links = chain(*self.logical_triples.values(), *self.assertion_triples.values())
            mentioned = {value for subject, value in links if subject in names and value != subject}
            names = {name: None for name in names if name not in mentioned} or names
        return next(iter(names), None)

    def iter_header(self) -> Iterator[Axiom]:
        if (name := self.find_ontology()) is not None:
            version = self.nodes.get(name, {}).get(terms.VERSION, "")
            version = version if isinstance(version, str) else version[1]
            yield ("Ontology", *("" if _is_blank(iri) else iri for iri in (name, version)))

    def iter_declarations(self) -> Iterator[Axiom]:
        entities: defaultdict[str, list[str]] = defaultdict(list)
        for iri, kind in terms.ENTITIES.items():
            excluded = ("_:", *terms.DATATYPES) if kind == "Class" else "_:"
            names = [name for name in self.instances.get(iri, ()) if not name.startswith(excluded)]
            entities[kind] += filterfalse(self.datatypes.__contains__, names) if kind == "Class" else names
        for iri, kind in terms.PROPERTY_KINDS.items():
            for name in self.get_instances(iri):
                if not _is_blank(name) and (iri not in terms.CHARACTERISTICS or self.get_kind(name) == kind):
                    entities[kind + "Property"].append(name)
        for name in self.used_properties:
            if name not in self.declared_kinds and not name.startswith((*terms.BUILT_IN, "_:")):
                entities[self.get_kind(name) + "Property"].append(name)
        yield from (
            ("DeclarationColumn", kind, tuple(dict.fromkeys(names))) for kind, names in entities.items() if names
        )
        for name in self.get_instances(OWL + "DeprecatedClass", OWL + "DeprecatedProperty"):
            if not _is_blank(name):
                yield ("AnnotationAssertion", OWL + "deprecated", name, ("Literal", "true", "", XSD + "boolean"))

    def collect_obo_texts(self) -> dict[Term, Term]:
        """Return the labels of the nodes that represent synonyms, definitions and xrefs in OBO-in-OWL 1.0."""
        predicates = terms.OBO_NODE_PROPERTIES.intersection(self.assertion_triples) - self.literal_predicates
        referenced = {
            value for name in predicates for value in self.assertion_triples[name].values if type(value) is str
        }
        if not referenced:
            return {}
        # An xref may point at a real class, whose label is not the xref's text.
        referenced.difference_update(self.get_instances(*terms.ENTITIES, *terms.PROPERTY_KINDS))
        return {node: text for node, text in self.assertion_triples.get(terms.LABEL, ()) if node in referenced}

    def collect_assertions(self) -> list[Axiom]:
        ontology, texts = self.find_ontology(), self.collect_obo_texts()
        hidden = {*texts, *self.get_instances(*terms.AUXILIARY_TYPES)}
        subjects = set().union(*(column.subjects for column in self.assertion_triples.values()))
        unnamed = {ontology, *(subject for subject in subjects if subject[:2] == "_:")}
        axioms: list[Axiom] = []
        for predicate, column in self.assertion_triples.items():
            is_xl, is_obo = predicate in terms.XL_LABELS, predicate in terms.OBO_NODE_PROPERTIES
            name, declared_kind = (terms.XL_LABELS.get(predicate, predicate), self.declared_kinds.get(predicate))
            pairs = _exclude_subjects(column, hidden)
            if declared_kind != "Data" and (predicate in self.literal_predicates or _has_only_literals(pairs)):
                named = _exclude_subjects(pairs, unnamed)
                axioms.append(("AnnotationColumn", name, named.subjects, named.get_columns()[1]))
                if named is not pairs:
                    header = pairs.take(np.flatnonzero([subject == ontology for subject in pairs.subjects]))
                    axioms += [("Annotation", name, value) for value in header.values]
                continue
            for subject, value in pairs:
                kind = "Data"
                if type(value) is str:
                    if is_xl:
                        value = self.nodes.get(value, {}).get(SKOS_XL + "literalForm", "")
                        if not isinstance(value, tuple):
                            axioms.append(("Skipped", "SKOS-XL label"))
                            continue
                    elif is_obo and value in texts:
                        value = texts[value]
                    else:
                        kind, value = "Object", self.convert_value(value)
                if subject == ontology:
                    axioms.append(("Annotation", name, value))
                elif kind == declared_kind:
                    axioms.append((kind + "PropertyAssertion", name, self.convert_value(subject), value))
                elif subject[:2] != "_:":
                    axioms.append(("AnnotationAssertion", name, subject, value))
        return axioms
