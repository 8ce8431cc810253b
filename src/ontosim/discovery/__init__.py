"""Service discovery: rank a catalog's operations against an example service or a text query."""
