"""Readers and writers of mappings between ontologies."""
