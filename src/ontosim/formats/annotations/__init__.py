"""Readers of entity annotations."""
