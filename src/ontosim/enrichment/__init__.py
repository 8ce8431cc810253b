"""Over-representation analysis of entity lists, such as genes, with the results grouped into themes."""
