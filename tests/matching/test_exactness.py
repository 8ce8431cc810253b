"""The pairs that are no exact match, or that need review, although their names are similar."""

from itertools import product

import pytest
from ontology_pairs import A, B, get_local_pairs

import ontosim
from ontosim.ontology.mappings import CLOSE, EXACT, NEEDS_REVIEW

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")

WORDS = ("leptin", "dopamine", "estrogen", "glycine", "histamine", "melatonin", "oxytocin", "prolactin")
XREF = 'oio:hasDbXref "UMLS:7"'


@pytest.fixture
def match_siblings(build_ontologies):
    """Match two labels that have the same parent and the same siblings. Return their row, or None."""

    def match_labels(labels, siblings=WORDS, statements=("a owl:Class",) * 2):
        common = "".join(f':D{n} rdfs:label "{label}"; rdfs:subClassOf :Top. ' for n, label in enumerate(siblings))
        bodies = (
            f'{common} :C1 rdfs:label "{label}"; rdfs:subClassOf :Top; {statement}.'
            for label, statement in zip(labels, statements, strict=True)
        )
        rows = ontosim.match(*build_ontologies(*bodies)).candidates.mappings
        return next((row for row in rows if row.pair == (A + "C1", B + "C1")), None)

    return match_labels


def get_outcome(row):
    return row and (row.predicate, row.extra[NEEDS_REVIEW] == "true")


@pytest.mark.parametrize("statement", ["a owl:Class", 'skos:definition "A kind of thing with {}."'])
@pytest.mark.parametrize(
    "labels",
    [
        ("CD4-positive, CD8-negative thymocyte", "CD4-negative, CD8-positive thymocyte"),
        ("Left-to-right shunt", "Right-to-left shunt"),
        ("epithelial to mesenchymal transition", "mesenchymal to epithelial transition"),
        ("5-minute APGAR score of 1", "1-minute APGAR score of 5"),
        ("(+)-borneol dehydrogenase", "(-)-borneol dehydrogenase"),
        ("Reduced circulating leptin concentration", "Increased circulating leptin concentration"),
        ("autosomal dominant Alport syndrome", "autosomal recessive Alport syndrome"),
    ],
)
def test_opposite_names_are_no_candidates(match_siblings, labels, statement):
    assert match_siblings(labels, statements=[statement.format(label) for label in labels]) is None


@pytest.mark.parametrize(
    "labels",
    [
        ("JUN kinase activity", "JUN kinase kinase activity"),
        ("regulation of CD4-positive cell", "positive regulation of CD4-positive cell"),
        ("Toilet Brush Holders", "Toilet Brushes & Holders"),
        ("Large Metal Crushers", "Large Metal Can Crushers"),
    ],
)
def test_differently_combined_words_need_other_evidence(match_siblings, labels):
    assert get_outcome(match_siblings(labels)) == (CLOSE, True)
    assert get_outcome(match_siblings(labels, statements=[XREF] * 2)) == (EXACT, False)


def test_other_head_is_a_close_match_if_both_words_are_heads(match_siblings):
    labels = "Camera Film", "Film Cameras"
    assert get_outcome(match_siblings(labels)) == (EXACT, True)
    assert get_outcome(match_siblings(labels, ["Video Cameras", "Instant Film"])) == (CLOSE, True)


@pytest.mark.parametrize("definition", ["", "The wall of the {} inside the umbilical cord, made from smooth muscle."])
def test_word_that_distinguishes_other_concepts_gives_a_close_match(match_siblings, definition):
    vessels = "artery", "vein"
    labels = [f"smooth muscle cell of the umbilical {vessel}" for vessel in vessels]
    siblings = [f"{word} {vessel}" for word in WORDS[:3] for vessel in vessels]
    row = match_siblings(labels, siblings, [f'skos:definition "{definition.format(vessel)}"' for vessel in vessels])
    assert get_outcome(row) == (CLOSE, True)
    assert "also distinguishes concepts" in row.reason


def test_word_that_is_added_to_many_names_gives_a_close_match(match_siblings):
    products = ["".join(letters) for letters in product("bcdfg", "aeiou", ("lk", "mp"))]
    siblings = [f"{name}{suffix}" for name in products for suffix in ("", " accessories")]
    statements = ["rdfs:subClassOf :Accessories"] * 2
    assert get_outcome(match_siblings(("cable trays", "cable tray accessories"), siblings, statements)) == (CLOSE, True)


@pytest.mark.parametrize(
    "labels",
    [
        ("sperm flagellum end piece", "sperm flagellum principal piece"),
        ("nitrite NADH reductase", "nitrite NADPH reductase"),
    ],
)
def test_shared_parent_does_not_confirm_a_differing_word(match_siblings, labels):
    row = match_siblings(labels)
    assert get_outcome(row) == (EXACT, True)
    assert row.confidence < 0.9
    assert "nothing confirms" in row.reason
    assert get_outcome(match_siblings(labels, statements=[XREF] * 2)) == (EXACT, False)


def test_substitution_from_synonyms_confirms_a_differing_word(build_ontologies):
    common = "".join(
        f':D{n} rdfs:label "kidney {word}"; skos:altLabel "renal {word}"; rdfs:subClassOf :Top. '
        for n, word in enumerate(WORDS)
    )
    sides = build_ontologies(
        *(f'{common} :C1 rdfs:label "{word} cyst"; rdfs:subClassOf :Top.' for word in ("kidney", "renal"))
    )
    assert [get_outcome(m) for m in ontosim.match(*sides).mappings if m.subject == A + "C1"] == [(EXACT, False)]


def test_added_word_that_resembles_a_shared_word_narrows_the_name(match_siblings):
    labels = "phosphatidylinositol biosynthesis", "phosphatidylinositol phosphate biosynthesis"
    assert get_outcome(match_siblings(labels)) == (CLOSE, True)


@pytest.mark.parametrize(("parent", "expected"), [("Top", EXACT), ("Organ", CLOSE)])
def test_optional_head_noun_needs_matching_ancestors_and_review(build_ontologies, parent, expected):
    synonyms = "".join(
        f':D{n} rdfs:label "{word} cell"; skos:altLabel "{word}". :D{n} a owl:Class. ' for n, word in enumerate(WORDS)
    )
    sides = build_ontologies(
        f'{synonyms} :C1 rdfs:label "hair follicle cell"; rdfs:subClassOf :Top.',
        f'{synonyms} :Top a owl:Class. :C1 rdfs:label "hair follicle"; rdfs:subClassOf :{parent}.',
    )
    rows = ontosim.match(*sides).candidates.mappings
    assert [get_outcome(m) for m in rows if m.pair == (A + "C1", B + "C1")] == [(expected, True)]


def test_descendants_do_not_confirm_a_pair_in_parallel_hierarchies(build_ontologies):
    def build_body(label, roots):
        children = "".join(
            f':D{n} rdfs:label "{word}"; rdfs:subClassOf :C1, :{roots[n % 2]}. ' for n, word in enumerate(WORDS)
        )
        others = "".join(
            f':E{n} rdfs:label "{word} level"; rdfs:subClassOf :{roots[0]}. ' for n, word in enumerate((*WORDS, "urea"))
        )
        return f'{children} {others} :C1 rdfs:label "{label}".'

    sides = build_ontologies(
        build_body("blood hormone", ("Pizza", "Wine")), build_body("abnormal blood hormone", ("Oak", "Elm"))
    )
    assert [get_outcome(m) for m in ontosim.match(*sides).mappings if m.subject == A + "C1"] == [(EXACT, True)]


def test_equal_label_under_another_parent_needs_review_if_the_hierarchies_agree(build_ontologies):
    common = "".join(
        f':D{n} rdfs:label "{word}"; rdfs:subClassOf :{("Clothing", "Sport")[n % 2]}. ' for n, word in enumerate(WORDS)
    )
    sides = build_ontologies(
        *(f'{common} :C1 rdfs:label "Gloves"; rdfs:subClassOf :{parent}.' for parent in ("Clothing", "Sport"))
    )
    (row,) = (m for m in ontosim.match(*sides).mappings if m.extra[NEEDS_REVIEW] == "true")
    assert row.pair == (A + "C1", B + "C1")
    assert "their ancestors differ" in row.reason


@pytest.mark.parametrize("threshold", [None, 0.1])
@pytest.mark.parametrize(
    ("longer", "shorter"),
    [
        ("Insulin receptor", "Insulin"),
        ("congenital hydrocephalus", "hydrocephalus"),
        ("acute kidney injury", "acute injury"),
    ],
)
def test_narrower_name_is_not_an_exact_match_under_the_same_parent(build_ontologies, longer, shorter, threshold):
    (added,) = set(longer.split()) - set(shorter.split())
    common = "".join(f':D{n} rdfs:label "{word} {added}"; rdfs:subClassOf :Top. ' for n, word in enumerate(WORDS))
    sides = build_ontologies(
        *(f'{common} :C1 rdfs:label "{name}"; rdfs:subClassOf :Top.' for name in (longer, shorter))
    )
    result = ontosim.match(*sides, threshold=threshold)
    assert ("C1", "C1") not in get_local_pairs(result) | get_local_pairs(result.runners_up)
    assert ("C1", "C1") in get_local_pairs(result.candidates, CLOSE)


@pytest.mark.parametrize("evidence", ['oio:hasDbXref "UMLS:7"', "rdfs:subClassOf :Bone"])
def test_narrower_name_is_an_exact_match_with_other_evidence(build_ontologies, evidence):
    body = ':Bone a owl:Class. :C1 a owl:Class; rdfs:label "{}"; ' + evidence + "."
    assert ("C1", "C1") in get_local_pairs(
        ontosim.match(*build_ontologies(body.format("left patella bone"), body.format("left patella")))
    )


@pytest.mark.parametrize(
    "names", [("Chromosome X", "Chromosome 10"), ("protein C3", "protein 3C"), ("1,2-dioxane", "12-dioxane")]
)
def test_different_symbols_do_not_match(build_ontologies, names):
    sides = build_ontologies(*(f':C1 rdfs:label "{name}"; rdfs:subClassOf :Top.' for name in names))
    assert get_local_pairs(ontosim.match(*sides)) == {("Top", "Top")}


def test_single_word_in_unrelated_ontologies_is_only_a_close_match(build_ontologies):
    fillers = [["".join(letters) for letters in product(alphabet, repeat=4)] for alphabet in ("bcd", "klm")]
    sides = build_ontologies(
        ["Shocks", "Normal distribution", *fillers[0]], ["Shock", "normal distribution", *fillers[1]]
    )
    result = ontosim.match(*sides)
    assert get_local_pairs(result) == {("C1", "C1")}
    assert get_local_pairs(result.runners_up, CLOSE) == {("C0", "C0")}


def test_superclass_implies_no_word_in_unrelated_ontologies(build_ontologies):
    first, second = (
        "".join(f":{''.join(letters)} a owl:Class. " for letters in product(alphabet, repeat=4))
        for alphabet in ("bcd", "klm")
    )
    sides = build_ontologies(
        f'{first} :C1 a owl:Class; rdfs:label "fully detached objects".',
        f'{second} :C1 rdfs:label "fully detached"; rdfs:subClassOf :PhysicalObjectQuality.',
    )
    assert ("C1", "C1") in get_local_pairs(ontosim.match(*sides).candidates, CLOSE)
