import pickle

import naive
import numpy as np
import pytest
from models import require_encoder
from strategies import load_text, parse_hierarchy

import ontosim

TEXTS = {
    "X:1": ("organ", [], "part of a body"),
    "X:2": ("heart", ["cor", "blood pump"], "organ that pumps blood"),
    "X:3": ("lung", ["breathing organ"], "organ that takes air to the blood"),
    "X:4": ("left lung", [], ""),
}
TERMS = {
    "X:1": (["organ"], [], ["part", "bodi"]),
    "X:2": (["heart"], ["cor", "blood", "pump"], ["organ", "pump", "blood"]),
    "X:3": (["lung"], ["breath", "organ"], ["organ", "take", "air", "blood"]),
    "X:4": (["left", "lung"], [], []),
}
HIERARCHY = parse_hierarchy("X:2<X:1 X:3<X:1 X:4<X:3 X:4<regulates<X:2")
RELEASE_0_1_PARAMETERS = {"ancestors": 0.25, "lineage": 0.15, "related": 0.1, "properties": 0.03, "links": 0.15}
RELEASE_0_1_PARAMETERS |= {"labels": 0.05, "text": 0.27, "distance": 0, "near_links": 0, "midpoint": 0.5}


def load_ontology_with_text():
    text = HIERARCHY.to_obo()
    for name, (label, synonyms, definition) in TEXTS.items():
        lines = [f"name: {label}", f'def: "{definition}" []', *(f'synonym: "{s}" EXACT []' for s in synonyms)]
        text = text.replace(f"name: term {name}", "\n".join(lines))
    return load_text(text)


@pytest.mark.parametrize("batch_size", [1, 3, 100])
def test_synonyms_and_definitions_match_naive_implementation(monkeypatch, batch_size):
    monkeypatch.setattr("ontosim.engine.parallel._SPARSE_BLOCK_ROWS", batch_size)
    monkeypatch.setattr("ontosim.text.vectors._BLEND_BATCH_SIZE", batch_size)
    model = HIERARCHY.to_naive()
    model.words = TERMS
    expected = [[naive.context(model, a, b) for b in TERMS] for a in TERMS]
    assert ontosim.measure("context", load_ontology_with_text()).matrix().values == pytest.approx(np.array(expected))


def test_part_contributions_sum_to_score():
    explanation = ontosim.measure("context", load_ontology_with_text()).explain("heart", "lung")
    contributions = [
        float(text.split(",")[0]) for name, text in explanation.details.items() if name.startswith("Share of")
    ]
    assert len(contributions) == 5
    assert sum(contributions) == pytest.approx(explanation.score, abs=4e-4)
    assert explanation.details["Shared words"] == "blood, organ"


def test_fallback_id_labels_are_not_tokenized():
    unlabeled = load_text("".join(f"[Term]\nid: X:{i}\nis_a: X:{i // 2}\n" for i in range(1, 8)))
    # Only ancestors and lineage apply. X:1 and X:2 have IC ln(8/7) and ln(8/3).
    top, middle = np.log(8 / 7), np.log(8 / 3)
    cosine = 0.7 * top / np.hypot(0.7 * top, middle)
    expected = (0.25 * cosine + 0.15 * 0.7) / 0.4
    assert ontosim.measure("context", unlabeled, **RELEASE_0_1_PARAMETERS).score("X:1", "X:2") == pytest.approx(
        expected
    )


def test_distance_part_is_a_function_of_jiang_conrath_in_a_tree():
    tree = parse_hierarchy("A<R B<R C<A D<A E<C F<S").load()
    distance = ontosim.measure("context", tree, properties=0, near_links=0, labels=0, text=0, midpoint=0.5)
    expected = np.exp(-4 * (1 - ontosim.measure("jiang_conrath", tree).matrix().values))
    assert distance.matrix().values == pytest.approx(expected)


def test_related_service_outranks_treated_condition():
    context = ontosim.measure("context", ontosim.load("example:health"))
    assert context.score("Dentist", "Orthodontist") > context.score("Dentist", "Tooth decay")


@pytest.mark.parametrize(
    ("path", "pairs"),
    [
        ("hpo/hp.obo.gz", [("Crohn's disease", "Ulcerative colitis")]),
        ("owl/cl-edit.ofn", [("T cell", "B cell")]),
        ("owl/doid-2018.obographs.json.gz", [("Alzheimer's disease", "Parkinson's disease")]),
    ],
)
@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
def test_siblings_score_high_and_random_pairs_low(shared_data, path, pairs):
    ontology, rng = ontosim.load(shared_data / path), np.random.default_rng(0)
    context, children = ontosim.measure("context", ontology), ontology.taxonomy.children
    pair_counts = children.row_lengths * (children.row_lengths - 1)
    parents = rng.choice(len(ontology), 1000, p=pair_counts / pair_counts.sum())
    siblings = np.array([rng.choice(children.get_row(parent), 2, replace=False) for parent in parents], dtype=int)
    assert np.median(context.scorer.score_pairs(*siblings.T.copy())) >= 0.5
    assert np.median(context.scorer.score_pairs(*rng.integers(len(ontology), size=(2, 1000)))) <= 0.15
    assert all(context.score(a, b) > 0.35 for a, b in pairs)


def test_embeddings_separate_siblings_that_share_no_word():
    encoder = require_encoder()
    ontology = ontosim.load([(name, "thing") for name in ("physician", "doctor", "volcano", "почка", "печень")])
    plain, embedded = (ontosim.measure("context", ontology, embeddings=flag, midpoint=0.5) for flag in (False, True))
    vectors = encoder.encode(["physician", "doctor", "volcano", "thing"])
    a, b = (vector / np.linalg.norm(vector) for vector in vectors[:2] - vectors.sum(axis=0) / (4 + 20))
    base = plain.score("physician", "volcano")
    assert plain.score("physician", "doctor") == base
    assert embedded.score("physician", "doctor") == pytest.approx(0.85 * base + 0.15 * (a @ b), abs=1e-3)
    assert embedded.score("почка", "печень") == pytest.approx(0.85 * base)
    assert embedded.similar("physician", k=1)["object_id"] == ["doctor"]
    assert "embeddings" in embedded.explain("physician", "doctor").reason
    assert np.array_equal(pickle.loads(pickle.dumps(embedded)).matrix().values, embedded.matrix().values)
