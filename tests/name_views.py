"""Terms, term clusters and name scores as plain lists and matrices, to compare with expected values."""

import numpy as np

from ontosim.engine.results import score_matrix
from ontosim.measures.service_concept.term_clusters import build_name_scorer, cluster_terms
from ontosim.text.compounds import tokenize_compounds


def decode_rows(rows, vocabulary):
    return [[vocabulary[term] for term in rows.get_row(row)] for row in range(rows.row_count)]


def list_terms(names, corrections=None):
    return decode_rows(*tokenize_compounds(names, corrections))


def list_clusters(bags, confidence=0.6, **options):
    terms = tokenize_compounds(list(map(" ".join, bags)))
    return decode_rows(cluster_terms(terms, confidence, **options).members, terms.vocabulary)


def compute_name_matrix(first, second, bags, confidence=0.6, *, best_pair=False):
    terms = tokenize_compounds([*first, *second, *map(" ".join, bags)])
    rows, columns, bag_rows = np.split(np.arange(terms.rows.row_count), [len(first), len(first) + len(second)])
    similarity = cluster_terms(terms._replace(rows=terms.rows.take(bag_rows)), confidence).similarity
    return score_matrix(build_name_scorer(terms.rows, similarity, best_pair=best_pair), rows, columns)
