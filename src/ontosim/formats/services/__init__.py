"""Readers of service descriptions. The entry points are `catalogue`, `requests` and `ontologies`."""
