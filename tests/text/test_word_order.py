import pytest
from hypothesis import given, strategies as st

from ontosim.text.antonyms import AntonymIndex
from ontosim.text.names import tokenize_names
from ontosim.text.word_order import WordOrder, compare_word_order

PAIRS = {
    WordOrder.EQUIVALENT: [
        ("kidney cyst", "cysts of the kidney"),
        ("hemolytic anemia", "Anemia, hemolytic"),
        ("type 1 diabetes", "diabetes type I"),
        ("left upper lobe", "upper left lobe"),
        ("CD4+ CD8- thymocyte", "CD8- CD4+ thymocyte"),
        ("CD4+ CD8+ thymocyte", "CD8+CD4+ thymocyte"),
        ("Advertising & Marketing", "marketing and advertising"),
        ("aplasia or hypoplasia", "Aplasia/Hypoplasia"),
        ("Carcinoma, Non-Small-Cell Lung", "lung non-small cell carcinoma"),
        ("positive for HIV", "HIV positive"),
        ("carcinoma in situ", "in situ carcinoma"),
        ("export from nucleus to cytosol", "export to cytosol from nucleus"),
    ],
    WordOrder.OTHER_HEAD: [
        ("Camera Film", "Film Cameras"),
        ("ItemList", "ListItem"),
        ("disk galaxies", "galaxy disks"),
    ],
    WordOrder.REARRANGED: [
        ("JUN kinase activity", "JUN kinase kinase activity"),
        ("regulation of CD4-positive cell", "positive regulation of CD4-positive cell"),
        ("positive regulation of chemotaxis", "regulation of positive chemotaxis"),
        ("CD14-positive, CD16-low monocyte", "CD14-low, CD16-positive monocyte"),
        ("Locks & Keys", "Key Locks"),
        ("In-Ear Headphones", "On-Ear Headphones"),
    ],
    WordOrder.REVERSED: [
        ("Left-to-right shunt", "Right-to-left shunt"),
        ("ER to Golgi transport", "Golgi to ER transport"),
        ("transport to the vacuole", "transport from the vacuole"),
        ("pressure higher in legs than arms", "pressure higher in arms than legs"),
        ("migraine with aura without headache", "migraine with headache without aura"),
        ("collagen type I alpha 2", "collagen type II alpha 1"),
        ("14q12 deletion", "12q14 deletion"),
        ("increased HDL decreased LDL", "decreased HDL increased LDL"),
        ("T cell-negative, B cell-positive SCID", "T cell-positive, B cell-negative SCID"),
    ],
}


@pytest.mark.parametrize(("expected", "pair"), [(order, pair) for order, pairs in PAIRS.items() for pair in pairs])
def test_word_order_is_classified(expected, pair):
    assert compare_word_order(list(pair), list(pair[::-1])).tolist() == [expected, expected]


@given(st.data())
def test_classification_is_symmetric(data):
    vocabulary = ["left", "right", "1", "2", "positive", "to", "from", "of", "and", "in", "the", "cell", "duct", "a"]
    words = data.draw(st.lists(st.sampled_from(vocabulary), min_size=1, max_size=8))
    first, second = " ".join(words), " ".join(data.draw(st.permutations(words)))
    forward, backward, identity = compare_word_order([first, second, first], [second, first, first.upper()])
    assert (forward, identity) == (backward, WordOrder.EQUIVALENT)


def index_pair(first, second):
    rows, vocabulary = tokenize_names([first, second])
    return AntonymIndex(vocabulary), rows.slice_rows(slice(0, 1)), rows.slice_rows(slice(1, 2))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("CD4+ CD8- T cell", "CD4-negative, CD8-positive alpha-beta T cell", True),
        ("CD4-CD8+ cell", "CD4+CD8- cell", True),
        ("CD4-, CD8+ cell", "CD4-negative, CD8-positive cell", False),
        ("protein C3", "3C protein fragment", True),
        ("B-1 B cell", "B1 cell", False),
    ],
)
def test_signs_and_symbols_are_bound_to_their_neighbors(first, second, expected):
    antonyms, left, right = index_pair(first, second)
    assert antonyms.find_reversals(left, right).tolist() == antonyms.find_reversals(right, left).tolist() == [expected]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("reduced glucose", "increased glucose", True),
        ("elevated glucose", "increased glucose", False),
        ("high glucose", "elevated glucose", False),
        ("high or low glucose", "elevated glucose", True),
        ("hypoesthesia", "hyperesthesia", True),
        ("hemihypotrophy", "hemihypertrophy", True),
        ("(+)-borneol", "(\N{MINUS SIGN})-borneol", True),
        ("GATA1-TAL1 complex", "GATA1 TAL1 complex", False),
    ],
)
def test_only_different_poles_conflict(first, second, expected):
    antonyms, left, right = index_pair(first, second)
    assert antonyms.find_conflicts(left, right)[0].tolist() == [expected]
