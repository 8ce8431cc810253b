"""Readers of users' tables, one module per input."""
