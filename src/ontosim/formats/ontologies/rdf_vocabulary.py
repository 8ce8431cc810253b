"""The representation of triples, and the role of each RDF, RDFS and OWL term in the mapping to axioms."""

from typing import Any

from ontosim.ontology.axioms import OBO_IN_OWL, OWL, RDF, RDFS, SKOS, SKOS_XL, THING, XSD
from ontosim.ontology.columns import Pairs

type Term = str | tuple[Any, ...]
# Grouped by predicate, so that most dispatch happens per predicate, not per triple.
type Triples = dict[str, Pairs[Term]]


def expand_names(namespace: str, names: str) -> list[str]:
    return [namespace + name for name in names.split()]


SWRL = "http://www.w3.org/2003/11/swrl#"
TYPE, FIRST, REST, NIL = expand_names(RDF, "type first rest nil")
LABEL, RANGE, SUBCLASS, SUBPROPERTY = expand_names(RDFS, "label range subClassOf subPropertyOf")
ON_PROPERTY, INVERSE, IMPORTS, VERSION = expand_names(OWL, "onProperty inverseOf imports versionIRI")
SOME_VALUES = OWL + "someValuesFrom"
DATA_CONSTRUCTORS = {*expand_names(OWL, "onDatatype datatypeComplementOf")}
BUILT_IN = (RDF, RDFS, OWL, XSD, SWRL)
DATATYPES = (XSD, RDFS + "Literal", *expand_names(OWL, "real rational"))
DATATYPES += (*expand_names(RDF, "PlainLiteral XMLLiteral langString HTML JSON"),)
ANNOTATIONS = expand_names(RDFS, "label comment seeAlso isDefinedBy") + expand_names(OWL, "deprecated versionInfo")
ANNOTATIONS += expand_names(SKOS, "prefLabel altLabel hiddenLabel definition note")

OBJECT_CHARACTERISTICS = ("Transitive", "Symmetric", "Asymmetric", "Reflexive", "Irreflexive", "InverseFunctional")
CHARACTERISTICS = {f"{OWL}{name}Property": name for name in (*OBJECT_CHARACTERISTICS, "Functional")}
ENTITIES = dict.fromkeys([RDFS + "Class", *expand_names(OWL, "Class DeprecatedClass Restriction")], "Class")
ENTITIES |= dict.fromkeys([RDFS + "Datatype", OWL + "DataRange"], "Datatype")
ENTITIES |= dict.fromkeys([OWL + "NamedIndividual", THING], "NamedIndividual")
# A property with several kinds takes the last.
PROPERTY_KINDS = dict.fromkeys(expand_names(OWL, "AnnotationProperty OntologyProperty"), "Annotation")
PROPERTY_KINDS |= {f"{OWL}{name}Property": "Object" for name in OBJECT_CHARACTERISTICS}
PROPERTY_KINDS |= {OWL + "DatatypeProperty": "Data", OWL + "ObjectProperty": "Object"}
NARY_AXIOMS = {OWL + "AllDifferent": "DifferentIndividuals", OWL + "AllDisjointClasses": "DisjointClasses"}
NARY_AXIOMS |= {OWL + "AllDisjointProperties": "DisjointObjectProperties"}
SKIPPED: dict[Term, str] = {SWRL + "Imp": "DLSafeRule", OWL + "NegativePropertyAssertion": "NegativePropertyAssertion"}
AUXILIARY_TYPES = [*map(str, SKIPPED), *expand_names(OWL, "Axiom Annotation"), SKOS_XL + "Label"]
AUXILIARY_TYPES += expand_names(OBO_IN_OWL, "Synonym Definition DbXref")

CONNECTIVES = {f"{OWL}{name.lower()}Of": name + "Of" for name in ("Intersection", "Union", "One")}
COMPLEMENTS = expand_names(OWL, "complementOf datatypeComplementOf")
QUANTIFIERS = {OWL + "someValuesFrom": "SomeValuesFrom", OWL + "allValuesFrom": "AllValuesFrom"}
CARDINALITIES = dict.fromkeys(expand_names(OWL, "cardinality qualifiedCardinality"), "ExactCardinality")
CARDINALITIES |= dict.fromkeys(expand_names(OWL, "minCardinality minQualifiedCardinality"), "MinCardinality")
CARDINALITIES |= dict.fromkeys(expand_names(OWL, "maxCardinality maxQualifiedCardinality"), "MaxCardinality")
CONSTRUCTORS = {*CONNECTIVES, *COMPLEMENTS, ON_PROPERTY, OWL + "onDatatype"}
MEMBER_PREDICATES = (FIRST, *CONNECTIVES)
STRUCTURAL_PREDICATES = {*CONSTRUCTORS, *QUANTIFIERS, *CARDINALITIES, FIRST, REST, VERSION}
STRUCTURAL_PREDICATES |= {
    *expand_names(OWL, "hasValue hasSelf onClass onDataRange withRestrictions members distinctMembers")
}
STRUCTURAL_PREDICATES |= {INVERSE, SKOS_XL + "literalForm"}

# "{}" is replaced by the property kind.
CLASS_AXIOMS = {SUBCLASS: "SubClassOf", OWL + "equivalentClass": "EquivalentClasses"}
CLASS_AXIOMS |= {OWL + "disjointWith": "DisjointClasses", OWL + "disjointUnionOf": "DisjointUnion"}
PROPERTY_PAIRS = {SUBPROPERTY: "Sub{}PropertyOf", OWL + "equivalentProperty": "Equivalent{}Properties"}
PROPERTY_PAIRS |= {OWL + "propertyDisjointWith": "Disjoint{}Properties", INVERSE: "InverseObjectProperties"}
PROPERTY_AXIOMS = {**PROPERTY_PAIRS, RDFS + "domain": "{}PropertyDomain", RANGE: "{}PropertyRange"}
PROPERTY_AXIOMS |= {OWL + "propertyChainAxiom": "SubObjectPropertyOf"}
INDIVIDUAL_AXIOMS = {OWL + "sameAs": "SameIndividual", OWL + "differentFrom": "DifferentIndividuals"}
AXIOMS = {**CLASS_AXIOMS, **PROPERTY_AXIOMS, **INDIVIDUAL_AXIOMS, IMPORTS: "Import"}
AXIOMS |= {OWL + "hasKey": "HasKey"}

XL_LABELS = {SKOS_XL + name: SKOS + name for name in ("prefLabel", "altLabel", "hiddenLabel")}
OBO_NODE_PROPERTIES = {f"{OBO_IN_OWL}has{scope}Synonym" for scope in ("", "Exact", "Broad", "Narrow", "Related")}
OBO_NODE_PROPERTIES |= {*expand_names(OBO_IN_OWL, "hasDefinition hasDbXref")}
