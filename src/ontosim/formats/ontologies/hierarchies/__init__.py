"""Hierarchies that are kept as tables: by parents, paths, level columns or codes."""
