"""Assignments against brute force, and the zip-code services of Wang, Ding and Zhao."""

from itertools import combinations, permutations

import numpy as np
import pytest
from name_views import compute_name_matrix

import ontosim
from ontosim.discovery.assignment import AssignmentScorer, ColumnSets, compute_set_similarity, search_top_k
from ontosim.ontology.services import Catalogue, Operation, Parameter, Service

pytestmark = pytest.mark.filterwarnings("ignore:The cut")

# Our copy of the paper lacks its figure, so the signatures are constructed from the names in its text.
ZIP_OPERATIONS = {
    "1.1": ("CalcDistTwoZipsKm", "Zip_Code_1 Zip_Code_2", "DistanceKm"),
    "2.1": ("GetInfoByZip", "zip", "City State"),
    "3.1": ("CityToZipCode", "City State", "ZipCode"),
    "3.2": ("ZipCodeToCityState", "ZipCode", "City State"),
    "4.1": ("findZipCodes", "city state", "zip"),
    "4.2": ("findZipDetails", "zip", "city state"),
    "5.1": ("findZipCodeDistance", "code1 code2", "distance"),
    "5.2": ("getZipCodeDetails", "code", "city state"),
}
GROUPS = [{"1.1", "5.1"}, {"2.1", "3.2", "4.2", "5.2"}, {"3.1", "4.1"}]
BAGS = [*["zip code", "zip code city state", "distance km"] * 2, "city state", "distance mile", "zip"]


def score_operations(a, b, bags=BAGS, best_pair=False):
    """Score by compound names only, with the weights 0.2, 0.4 and 0.4."""
    matrices = (
        compute_name_matrix(x.split(), y.split(), [bag.split() for bag in bags], best_pair=best_pair)
        for x, y in zip(ZIP_OPERATIONS[a], ZIP_OPERATIONS[b], strict=True)
    )
    return np.dot([0.2, 0.4, 0.4], list(map(compute_set_similarity, matrices)))


def solve_brute_force(similarities):
    if not similarities.size:
        return 0
    similarities = similarities if len(similarities) <= len(similarities.T) else similarities.T
    orders = permutations(range(len(similarities.T)), len(similarities))
    return 2 * max(sum(similarities[pair] for pair in enumerate(order)) for order in orders) / sum(similarities.shape)


def test_assignment_is_optimal_not_greedy():
    assert compute_set_similarity(np.array([[0.9, 0.8, 0], [0.7, 0.1, 0.2]])) == pytest.approx(2 * (0.8 + 0.7) / 5)
    assert (compute_set_similarity(np.empty((0, 0))), compute_set_similarity(np.empty((0, 2)))) == (1, 0)


@pytest.mark.parametrize(
    ("options", "expected", "max_between_groups"),
    [
        ({"best_pair": True}, [1, 1, 1, 1, 1, 1], 0.467),
        ({}, [0.971, 0.9, 0.9, 0.9, 0.96, 1], 0.4),
        ({"bags": ["zip"]}, [0.648, 0.733, 0.9, 0.733, 0.827, 0.56], 0.4),
    ],
)
def test_operation_scores_match_worked_example(options, expected, max_between_groups):
    pairs = ["1.1 5.1", "2.1 3.2", "2.1 4.2", "3.2 4.2", "3.1 4.1", "4.2 5.2"]
    assert [score_operations(*pair.split(), **options) for pair in pairs] == pytest.approx(expected, abs=5e-4)
    between_groups = [
        pair for pair in combinations(ZIP_OPERATIONS, 2) if not any(set(pair) <= group for group in GROUPS)
    ]
    assert max(score_operations(*pair, **options) for pair in between_groups) == pytest.approx(
        max_between_groups, abs=5e-4
    )


@pytest.mark.parametrize(
    ("a", "b", "expected"), [("3", "4", 0.93), ("1", "5", 0.648), ("4", "5", 0.58), ("1", "4", 0.222)]
)
def test_service_scores_match_worked_example(a, b, expected):
    similarities = [[score_operations(x, y) for y in ZIP_OPERATIONS if y[0] == b] for x in ZIP_OPERATIONS if x[0] == a]
    assert compute_set_similarity(np.array(similarities)) == pytest.approx(expected, abs=5e-4)


def test_default_method_recovers_paper_groups():
    services = [
        Service(
            key, operations=(Operation(key, name, "", (), *(tuple(map(Parameter, side.split())) for side in sides)),)
        )
        for key, (name, *sides) in ZIP_OPERATIONS.items()
    ]
    catalogue = ontosim.ServiceCatalogue(Catalogue(tuple(services)))
    for service in services:
        (group,) = (group for group in GROUPS if service.id in group)
        assert set(catalogue.discover(service, len(group))["service_id"]) == group


@pytest.mark.parametrize("seed", range(30))
def test_pruned_top_k_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    similarities = rng.integers(0, 5, (rng.integers(1, 5), 7)) / 4
    lists = [rng.integers(0, 7, rng.integers(0, 5)).tolist() for _ in range(40)]
    expected = np.array([solve_brute_force(similarities[:, columns]) for columns in lists]).round(12)
    scores, k = AssignmentScorer(ColumnSets(lists), similarities), int(rng.integers(1, 45))
    assert (scores.compute_upper_bounds() >= expected - 1e-9).all()
    indices, top_scores = search_top_k(scores.compute_upper_bounds(), scores.compute_scores, k)
    order = sorted(range(40), key=lambda index: -expected[index])
    assert indices.tolist() == order[:k]
    assert top_scores == pytest.approx(expected[order[:k]])
