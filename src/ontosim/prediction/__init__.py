"""Semi-supervised prediction of scores or classes for all concepts from a few labeled ones."""
