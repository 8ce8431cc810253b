"""The public API takes what Python users hold, and rejects other arguments with our own errors."""

import io
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest

import ontosim
from ontosim.formats.source import resolve_path

HEALTH = ontosim.load("example:health")
LIN = ontosim.measure("lin", HEALTH)
CONCEPTS = ["Dentist", "Filling", "Braces"]
FRAME = pandas.DataFrame({"patient": [1, 1, 2], "term": CONCEPTS})
SET_MEASURE = ontosim.set_measure("max", LIN)


@pytest.fixture(params=["pandas", "polars"])
def read_frame(request):
    def read_frame(name):
        frame = pandas.read_csv(resolve_path(f"example:{name}"), sep="\t", comment="#")
        return frame if request.param == "pandas" else polars.DataFrame(frame.to_dict("list"), strict=False)

    return read_frame


@pytest.mark.parametrize(
    ("name", "compute"),
    [
        ("health-judgements", lambda table: list(ontosim.evaluate(LIN, table).summary.rows())),
        ("health-judgements", lambda table: ontosim.tune(LIN, table).threshold),
        ("health-urgent", lambda table: list(ontosim.learn(HEALTH, table).table.rows())),
    ],
)
def test_data_frame_equals_its_file(read_frame, name, compute):
    assert compute(read_frame(name)) == compute(f"example:{name}")


def test_information_content_from_a_data_frame():
    frame = pandas.DataFrame({"concept": ["Dentist"], "ic": [2.5]})
    with pytest.warns(ontosim.OntosimWarning, match="no value"):
        assert ontosim.measure("resnik", HEALTH, ic=frame).score("Dentist", "Dentist") == 2.5


def test_partitions_from_a_frame_and_a_series():
    result = pandas.DataFrame({"gene": list("abcd"), "module": [1, 1, 2, 2]})
    (row,) = ontosim.evaluate_clusters(result, pandas.Series(list("xxyy"), index=list("abcd")))
    assert (row["concepts"], row["ari"]) == (4, 1)


def test_entities_to_cluster_from_a_frame_and_a_grouped_series():
    sets = {"p1": ["Dentist"], "p2": ["Orthodontist", "Dentist"], "p3": ["Tooth"], "p4": ["Tooth", "Gum"]}
    frame = pandas.DataFrame([(p, c) for p, concepts in sets.items() for c in concepts], columns=["patient", "term"])
    for entities in (frame, frame.groupby("patient")["term"].agg(list)):
        clusters = {row["entity_id"]: row["cluster"] for row in ontosim.cluster(HEALTH, entities=entities, k=2)}
        assert clusters["p1"] == clusters["p2"] != clusters["p3"] == clusters["p4"]


def test_columns_keyword_chooses_the_columns():
    frame = pandas.DataFrame({"from": CONCEPTS[:2], "x": CONCEPTS[1:], "y": ["Orthodontist", "Tooth"]})
    with pytest.raises(ontosim.InputError, match="could each be"):
        ontosim.evaluate(LIN, frame)
    chosen = ontosim.evaluate(LIN, frame, columns={"subject": "from", "object": "y", "ignore": "x"})
    expected = ontosim.evaluate(LIN, frame[["from", "y"]])
    assert list(chosen.summary.rows()) == list(expected.summary.rows())


@pytest.mark.parametrize(
    "call",
    [
        lambda: HEALTH.select(under=[]),
        lambda: ontosim.cluster(HEALTH, method=FRAME),
        lambda: ontosim.discover("example:services", "eye test", by=FRAME),
        lambda: ontosim.discover("example:services", "eye test", explain="no"),
        lambda: ontosim.discover("example:services", "eye test", ontologies=7),
        lambda: ontosim.discover("example:services", "eye test", ontologies=FRAME),
        lambda: ontosim.load("example:health", language=FRAME),
        lambda: ontosim.set_measure("max", LIN, FRAME),
        lambda: ontosim.match(HEALTH, HEALTH, known=7),
        lambda: ontosim.match(HEALTH, HEALTH, background=7),
        lambda: ontosim.ground("Dentist", HEALTH, embeddings=7),
        lambda: ontosim.ground("Dentist", HEALTH, known=7),
        lambda: ontosim.evaluate(LIN, "example:health-judgements").best("f3"),
        lambda: ontosim.learn(HEALTH, "example:health-urgent").save(7),
        lambda: LIN.write_parts(None),
        lambda: SET_MEASURE.entity_pairs({"a": CONCEPTS}, polars.DataFrame({"x": ["a"]}), ["a"]),
        lambda: SET_MEASURE.pairs(7, [CONCEPTS]),
        lambda: SET_MEASURE.entity_pairs(CONCEPTS, ["a"], ["b"]),
        lambda: LIN.similar("Dentist", k=2.0),
        lambda: LIN.matrix(Path("concepts.txt")),
        lambda: LIN.matrix(pandas.DataFrame({"a": CONCEPTS, "b": CONCEPTS})),
        lambda: LIN.pairs([["Dentist"]], [None]),
        lambda: LIN.similar("Dentist")[1.5],
        lambda: LIN.similar("Dentist").save(io.StringIO()),
        lambda: ontosim.cluster(HEALTH, CONCEPTS, sigma=1),
        lambda: ontosim.concept_vectors("example:health"),
        lambda: ontosim.evaluate(None, "example:health-judgements"),
        lambda: ontosim.evaluate(LIN, {"Dentist": "Filling"}),
        lambda: ontosim.learn(HEALTH, CONCEPTS),
        lambda: ontosim.learn(HEALTH, "example:health-urgent", ridge="high"),
        lambda: ontosim.learn(HEALTH, "example:health-urgent", seed=None),
        lambda: ontosim.load("example:health", columns="parent=id"),
        lambda: ontosim.load_alignment("example:clinic-health", "example:clinic", "example:health"),
        lambda: ontosim.load_annotations(None, HEALTH),
        lambda: ontosim.set_measure(None, LIN),
        lambda: ontosim.set_measure("simgic", LIN).entity_pairs({"a": CONCEPTS}, ["a"], ["b"]),
        lambda: ontosim.evaluate_alignment(ontosim.Alignment([]), ontosim.Alignment([]), "example:clinic"),
    ],
)
def test_invalid_argument_raises_our_error(call):
    with pytest.raises(ontosim.OntosimError):
        call()


@pytest.mark.parametrize(("flag", "expected"), [(np.True_, True), (1, True), (None, False)])
def test_boolean_argument_is_converted(flag, expected):
    assert ("jaccard_similarity" in LIN.similar("Dentist", oak=flag).columns) == expected


@pytest.mark.filterwarnings("ignore::ontosim.errors.OntosimWarning")
def test_sets_from_a_frame_and_a_file_name(tmp_path):
    FRAME.to_csv(path := tmp_path / "patients.csv", index=False)
    sets = {"1": CONCEPTS[:2], "2": CONCEPTS[2:]}
    providers = ontosim.load_annotations("example:health-providers", HEALTH)
    for table in (FRAME, polars.DataFrame(FRAME.to_dict("list")), path, str(path)):
        assert SET_MEASURE.matrix(table).values.tolist() == SET_MEASURE.matrix(sets).values.tolist()
        assert list(ontosim.rank(table, providers).rows()) == list(ontosim.rank(sets, providers).rows())


@pytest.mark.filterwarnings("ignore::ontosim.errors.OntosimWarning")
def test_rank_takes_column_choices():
    providers = ontosim.load_annotations("example:health-providers", HEALTH)
    columns = {"entity": "ward", "ignore": "patient"}
    assert ontosim.rank(FRAME.assign(ward="A"), providers, k=1, columns=columns)["query_id"] == ["A"]
