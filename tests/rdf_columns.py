"""Expand the column tuples of the RDF reader into the single axioms that they stand for."""

from ontosim.ontology.columns import EncodedPairs


def expand_columns(axioms):
    for kind, *arguments in axioms:
        if kind == "DeclarationColumn":
            yield from (("Declaration", (arguments[0], iri)) for iri in arguments[1])
        elif kind == "SubClassColumn":
            yield from (("SubClassOf", *pair) for pair in zip(*arguments, strict=True))
        elif kind == "AnnotationColumn":
            yield from (("AnnotationAssertion", arguments[0], *pair) for pair in EncodedPairs(*arguments[1:]))
        else:
            yield (kind, *arguments)
