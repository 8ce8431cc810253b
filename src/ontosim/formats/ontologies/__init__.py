"""Readers of ontology formats."""
