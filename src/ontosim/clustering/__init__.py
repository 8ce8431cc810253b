"""Concept clustering: the semantic field method for ontologies, and themes for term lists."""
