"""Ontology matching."""
