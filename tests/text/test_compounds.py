"""Compound terms, term clusters and name similarity, against worked examples and the naive reference."""

import random
from itertools import permutations

import naive_service
import numpy as np
import pytest
from name_views import compute_name_matrix, list_clusters, list_terms

from ontosim.measures.service_concept.term_clusters import AssociationRules
from ontosim.text.compounds import learn_corrections, tokenize_compounds

ZIP_BAGS = [
    *[["zip", "code"], ["zip", "code", "city", "state"], ["distance", "km"]] * 2,
    *[["city", "state"], ["distance", "mile"], ["zip"]],
]


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("CalcDistTwoZipsKm", "calcul distanc km zip"),
        ("findZipCodeDistance", "code distanc zip"),
        ("Zip_Code_1", "code zip"),
        ("ArrivalAirport_In", "airport arriv"),
        ("GetInfoByZip", "inform zip"),
        ("hasFlavour", "flavour"),
        ("AcctName", "account name"),
        ("zip-zips", "zip"),
        ("getHTTPStatus2", "http status"),
        ("has_12", ""),
        ("", ""),
    ],
)
def test_compound_name_terms(name, terms):
    assert list_terms([name]) == [terms.split()]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("zipcode ZipCode", {"zipcode": "zip code"}),
        ("zipcode zip code", {}),
        ("Adress HomeAddress WorkAddress", {"adress": "address"}),
        ("Recieve ReceiveMail ReceiveCall", {"recieve": "receive"}),
        ("PassengrName PassengerName PassengerAge", {"passengr": "passenger"}),
        ("ContactLens ContractDate ContractParty", {}),
        ("TrehalaseLevel TrehaloseLevel TrehaloseIntake", {}),
        ("EmpName EmployeeName", {"emp": "employee"}),
        ("MgrName ManagerName", {"mgr": "manager"}),
        ("EmpName EmployeeName EmperorName", {}),
        ("CarPrice CarbonTax", {}),
        ("BookName BookstoreName Store", {}),
    ],
)
def test_corrections_are_learned_from_corpus(names, expected):
    assert learn_corrections(names.split()) == expected


def test_prose_words_are_not_corrected():
    names = ["CarPrice", "CarbonPrice"]
    assert learn_corrections(names) == {"car": "carbon"}
    assert learn_corrections(names, ["What cars cost."]) == {}


def test_corrections_are_applied_before_stemming():
    assert list_terms(["zipcodes"], {"zipcodes": "zip codes"}) == [["code", "zip"]]


def test_clusters_list_their_centers_first():
    assert list_clusters(ZIP_BAGS) == [["citi", "state"], ["zip", "code"], ["distanc", "km"]]


@pytest.mark.parametrize(
    ("a", "b", "confidence"),
    [
        ("code", "zip", 1),
        ("zip", "code", 0.8),
        ("citi", "state", 1),
        ("state", "citi", 1),
        ("km", "distanc", 1),
        ("distanc", "km", 2 / 3),
        *[(a, b, 2 / 3) for a in ("citi", "state") for b in ("zip", "code")],
    ],
)
def test_reference_rule_confidences(a, b, confidence):
    bags = naive_service.NaiveTermClusters(list_terms([" ".join(bag) for bag in ZIP_BAGS]))
    assert bags.compute_confidence(a, b) == pytest.approx(confidence)


def test_a_rule_holds_up_to_its_confidence():
    assert ["distanc", "km"] in list_clusters(ZIP_BAGS, 0.66)
    assert list_clusters(ZIP_BAGS, 0.8) == [["citi", "state"], ["zip", "code"]]
    assert list_clusters(ZIP_BAGS, 0.81) == [["citi", "state"]]


def test_zip_code_and_city_state_stay_apart():
    zip_, code, city, state = range(4)
    across = [(a, b) for a in (city, state) for b in (zip_, code)]
    closeness = AssociationRules([(zip_, code), (code, zip_), (city, state), (state, city), *across])
    x, y = frozenset([zip_, code]), frozenset([city, state])
    assert closeness.find_kernel(x | y) == y
    assert (closeness.compute_cohesion(x), closeness.compute_correlation(x, y), closeness.score_partition([x, y])) == (
        1,
        0.5,
        2,
    )
    assert closeness.propose_clusters(x, y) == []


def test_split_removes_weakly_associated_term():
    # Before: cohesion (5/6 + 1) / 2 over correlation 8/12, or 11/8. After: 1 over 3/8.
    closeness = AssociationRules([*permutations([1, 2, 3, 4], 2), (0, 1), (1, 0), (2, 0)])
    x, y = frozenset([0, 1, 2]), frozenset([3, 4])
    assert closeness.score_partition([x, y]) == 11 / 8
    assert closeness.propose_clusters(x, y) == [{1, 2, 3, 4}, {0}]


def test_frequent_and_peripheral_terms_are_excluded():
    assert list_clusters(ZIP_BAGS, frequent=0.5) == [["citi", "state"], ["distanc", "km"]]
    # "Zone" is close to one term of a cluster of three.
    bags = [["red", "green", "blue"]] * 6 + [["zone", "red"]] * 2
    assert list_clusters(bags) == [["red", "blue", "green"]]
    assert list_clusters(bags, outer_ring=True) == [["red", "blue", "green", "zone"]]


@pytest.mark.parametrize(
    ("first", "second", "best", "mean"),
    [
        ("zip", "code1", 1, 1),
        ("CalcDistTwoZipsKm", "findZipCodeDistance", 1, 6 / 7),
        ("ZipCode", "CountryCode", 1, 0.75),
        ("zip", "city", 0, 0),
        ("mile", "miles", 1, 1),
        ("get", "get", 0, 0),
    ],
)
def test_name_similarity(first, second, best, mean):
    assert compute_name_matrix([first], [second], ZIP_BAGS, best_pair=True).item() == best
    assert compute_name_matrix([first], [second], ZIP_BAGS).item() == pytest.approx(mean)


def test_empty_input():
    assert learn_corrections([]) == {}
    assert tokenize_compounds([]).vocabulary == []
    assert compute_name_matrix([], ["zip"], []).shape == (0, 1)


@pytest.mark.parametrize("seed", range(60))
def test_random_bags_match_reference(seed):
    generator = random.Random(seed)
    bags = [generator.sample("bcdefghjk", generator.randint(1, 5)) for _ in range(generator.randint(4, 14))]
    confidence = generator.choice([0.4, 0.5, 0.6])
    clusters, reference = list_clusters(bags, confidence), naive_service.NaiveTermClusters(bags, confidence)
    assert sorted(map(sorted, clusters)) == sorted(sorted(c) for c in reference.clusters if len(c) > 1)
    names = [" ".join(bag) for bag in bags]
    for aggregation in ("mean", "max"):
        expected = np.array([[reference.compute_name_similarity(a, b, aggregation) for b in bags] for a in bags])
        scores = compute_name_matrix(names, names, bags, confidence, best_pair=aggregation == "max")
        assert scores == pytest.approx(expected)
