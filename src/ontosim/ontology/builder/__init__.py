"""Conversion of parsed axioms and documents to the arrays of an `Ontology`."""
