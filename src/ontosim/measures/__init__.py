"""Semantic similarity measures: the public interface, the registry, and one module per family."""
