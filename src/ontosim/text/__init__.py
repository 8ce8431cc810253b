"""Tokenization, term vectors and embeddings of names and descriptions."""
