"""Readers and writers, with one module per file format."""
