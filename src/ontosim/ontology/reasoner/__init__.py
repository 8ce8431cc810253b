"""Classification of defined classes."""
