import pytest
from hypothesis import given, strategies as st

from ontosim.text.names import (
    compute_spelling_similarity,
    find_numeral_contexts,
    normalize_terms,
    preprocess_names,
    tokenize_names,
)
from ontosim.text.normalization import tokenize_texts, tokenize_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ZipCode", ["zip", "code"]),
        ("zip_code", ["zip", "code"]),
        ("XMLParser", ["xml", "parser"]),
        ("mRNA", ["mrna"]),
        ("NaCl", ["nacl"]),
        ("getByZip", ["get", "by", "zip"]),
        ("CD4Cell", ["cd4", "cell"]),
        ("Sjögren\u2013Larsson", ["sjogren", "larsson"]),
        ("心臓", ["心", "臓"]),
    ],
)
def test_tokenize_words(text, expected):
    assert tokenize_words(text) == expected


def test_terms_keep_their_order_and_repeats():
    rows, vocabulary = tokenize_texts(["The pumps of a pump", "", "of", "bloodPump"])
    assert [[vocabulary[i] for i in rows.get_row(r)] for r in range(4)] == [["pump"] * 2, [], [], ["blood", "pump"]]


def test_empty_input():
    rows, vocabulary = tokenize_texts([])
    assert (rows.row_count, vocabulary) == (0, [])


def get_terms(name):
    return [term for term in normalize_terms(tokenize_words(preprocess_names([name])[0])) if term]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Type II", "type 2"),
        ("2nd rib", "2 rib"),
        ("second ribs", "2 rib"),
        ("L01", "l 1"),
        ("oesophageal tumours", "esophageal tumor"),
        ("nuclei of arteries", "nucleus artery"),
        ("sinuses", "sinus"),
        ("vertebrae", "vertebra"),
        ("causes", "cause"),
        ("organisation centre", "organization center"),
        ("CD4+ cell", "cd 4 positive cell"),
        ("CD4- cell", "cd 4 negative cell"),
        ("IL-4-like", "il 4 like"),
        ("C#", "c sharp"),
        ("has_a_name", "name"),
        ("vitamin A", "vitamin a"),
        ("protein S", "protein s"),
        ("Bowman's capsule", "bowman capsule"),
    ],
)
def test_name_normalization(name, expected):
    assert get_terms(name) == expected.split()


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("lung", "lung", 1),
        ("neolithic", "neolitic", 8 / 9),
        ("thymus", "thymic", 0.5 + 0.4 * 4 / 6),
        ("presenter", "presentation", 0.82 * 0.7),
        ("afferent", "efferent", 0),
        ("cat", "car", 0),
        ("10001", "10002", 0),
    ],
)
def test_similarity_equals_worked_examples(first, second, expected):
    assert compute_spelling_similarity([first], [second])[0] == pytest.approx(expected)


@given(st.lists(st.tuples(*[st.text("aerst", min_size=1, max_size=8)] * 2)))
def test_similarity_is_symmetric_and_bounded(pairs):
    first, second = [a for a, _ in pairs], [b for _, b in pairs]
    scores = compute_spelling_similarity(first, second)
    assert scores.tolist() == compute_spelling_similarity(second, first).tolist()
    assert ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["collagen type X"], "collagen type 10"),
        (["fragile X syndrome"], "fragile x syndrome"),
        (["X chromosome"], "x chromosome"),
        (["photosystem I", "photosystem II"], "photosystem 1"),
        (["chromosome X", "chromosome II", "chromosome Y"], "chromosome x"),
        (["I band", "type", "I"], "i band"),
    ],
)
def test_lone_letter_is_a_numeral_only_in_context(names, expected):
    for rows, vocabulary in (tokenize_names(names), tokenize_names(names[:1], find_numeral_contexts(names))):
        assert [vocabulary[term] for term in rows.get_row(0)] == expected.split()
