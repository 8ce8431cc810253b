"""The axiom tuples that every OWL syntax is parsed into, and the IRIs of the standard vocabularies.

A tuple has the shape of OWL 2 functional syntax: the construct's name, then its arguments in the
specification's order. Entities are full IRIs, cardinalities are ints, and annotations on axioms are dropped.

    ("Declaration", ("Class", iri))
    ("SubClassOf", iri, ("ObjectSomeValuesFrom", property, ("ObjectUnionOf", iri, iri)))
    ("SubClassOf", iri, ("ObjectMinCardinality", 2, ("ObjectInverseOf", property)))  # the filler is optional
    ("ObjectPropertyDomain", property, iri), ("TransitiveObjectProperty", property)
    ("AnnotationAssertion", property, subject, iri_or_literal)
    ("Literal", text, language, datatype)  # "" for no language, and for the datatype of any string

An anonymous individual is a name that starts with "_:". Six more tuples describe the document:

    ("Ontology", iri, version_iri)  # "" where absent
    ("Prefix", name_without_colon, iri)
    ("XmlNamespace", prefix, iri)  # a prefix for input only: it does not abbreviate IRIs in the file
    ("Import", iri)
    ("Annotation", property, iri_or_literal)  # of the ontology itself
    ("Skipped", kind)  # one construct that the reader does not keep, such as "DLSafeRule"
"""

from collections.abc import Iterator
from typing import Any

type Axiom = tuple[Any, ...]
type Expression = str | tuple[Any, ...]

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"

# Files use these without declaring them.
STANDARD_PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD, "skos": SKOS}

BUILT_IN = tuple(STANDARD_PREFIXES.values())
STRING_TYPES = {XSD + "string", RDF + "langString", RDF + "dirLangString", RDF + "PlainLiteral"}

THING = OWL + "Thing"
NOTHING = OWL + "Nothing"

# Real class expressions nest about ten deep.
MAX_NESTING = 100
NESTING_MESSAGE = f"an expression nests more than {MAX_NESTING} deep; replace subexpressions with named classes"


def get_disjoint_classes(axiom: Axiom) -> tuple[Expression, ...]:
    """Return the classes that `axiom` asserts to be pairwise disjoint, if any."""
    if axiom[0] == "SubClassOf" and axiom[2][0] == "ObjectComplementOf":
        return axiom[1], axiom[2][1]
    return axiom[1:] if axiom[0] == "DisjointClasses" else ()


def iter_operands(expression: Expression, operator: str) -> Iterator[Expression]:
    """Flatten nested applications of `operator`. Any other expression is its own single operand."""
    if isinstance(expression, tuple) and expression[0] == operator:
        for member in expression[1:]:
            yield from iter_operands(member, operator)
    else:
        yield expression
