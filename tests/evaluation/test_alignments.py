import pytest
from hypothesis import given, strategies as st

from ontosim import Alignment, InputError, OntosimWarning, evaluate_alignment
from ontosim.ontology.mappings import BROAD, UNSURE, Mapping


def make_mapping(subject, object_, *arguments, **fields):
    return Mapping(f"http://a#{subject}", f"http://b#{object_}", *arguments, **fields)


def test_counts_equal_worked_example():
    reference = Alignment([*(make_mapping(n, n) for n in (1, 2, 3, 4, 4)), make_mapping(5, 5, UNSURE)])
    vocabulary = Mapping(*["http://www.geneontology.org/formats/oboInOwl#Synonym"] * 2)
    predicted = [
        make_mapping(1, 1),
        make_mapping(1, 1),
        make_mapping(2, 2, "owl:equivalentClass"),
        make_mapping(3, 4),
        make_mapping(5, 5),
        vocabulary,
    ]
    result = evaluate_alignment(Alignment([*predicted, make_mapping(4, 4, is_negated=True)]), reference)
    assert result.summary[0] == pytest.approx(
        {"precision": 2 / 3, "recall": 2 / 4, "f1": 4 / 7, "correct": 2, "wrong": 1, "missed": 2, "ignored": 1}
    )
    errors = [(row["error"], row["subject_id"][-1], row["object_id"][-1]) for row in result.errors]
    assert errors == [("wrong", "3", "4"), ("missed", "3", "3"), ("missed", "4", "4")]


def test_precision_at_n_equals_worked_example():
    """The correct object ranks second for subject 1, ties for first for subject 2, and is absent for 3."""
    predicted = Alignment(
        [make_mapping(1, 9, confidence=0.9), make_mapping(2, 2, confidence=0.5)],
        runners_up=[
            make_mapping(1, 1, confidence=0.8),
            make_mapping(2, 9, confidence=0.5),
            make_mapping(3, 9, confidence=0.1),
        ],
    )
    ranking = evaluate_alignment(predicted, Alignment([make_mapping(n, n) for n in (1, 2, 3)])).ranking([1, 2, 5])
    assert ranking["precision_at_n"] == pytest.approx([0.5 / 3, 1 / 3, 0.4 / 3])
    assert ranking["recall_at_n"] == pytest.approx([0.5 / 3, 2 / 3, 2 / 3])


def test_other_predicates_are_scored_on_request():
    predicted, reference = (
        Alignment([make_mapping(1, 1, BROAD)]),
        Alignment([make_mapping(1, 1, BROAD), make_mapping(2, 2, BROAD)]),
    )
    assert evaluate_alignment(predicted, reference, predicate="broad").recall == 1 / 2
    with pytest.raises(InputError, match="skos:broadMatch"), pytest.warns(OntosimWarning, match="not scored"):
        evaluate_alignment(predicted, reference)


def test_inverted_or_disjoint_reference_warns():
    predicted = Alignment([make_mapping(1, 2)])
    with pytest.warns(OntosimWarning, match="were inverted"):
        assert evaluate_alignment(predicted, Alignment([make_mapping(1, 2).inverse()])).f1 == 1
    with pytest.warns(OntosimWarning, match="no subject in common"):
        assert evaluate_alignment(predicted, Alignment([Mapping("cat", "dog")])).f1 == 0


_PAIRS = st.tuples(st.integers(0, 3), st.integers(0, 3))


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
@given(st.lists(_PAIRS), st.lists(_PAIRS, min_size=1))
def test_f1_is_dice_of_the_two_sets(predicted, expected):
    result = evaluate_alignment(
        *(Alignment(make_mapping(*fields) for fields in side) for side in (predicted, expected))
    )
    assert result.f1 == pytest.approx(2 * len({*predicted} & {*expected}) / (len({*predicted}) + len({*expected})))
