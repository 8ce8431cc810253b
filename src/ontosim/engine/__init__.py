"""Pairwise scores, similarity matrices and nearest neighbors for any `Scorer`, computed in parallel blocks."""
