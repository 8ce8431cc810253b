"""Evaluation of measures and results against reference data, and parameter tuning."""
