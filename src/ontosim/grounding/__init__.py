"""Grounding: mapping free text to the concepts of one ontology."""
