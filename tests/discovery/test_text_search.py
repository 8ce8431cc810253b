"""Text queries: the score against scikit-learn's TF-IDF, clauses, thresholds and embeddings."""

import json

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import ontosim
from ontosim import OptionError, ServiceCatalogue
from ontosim.discovery.text_search import split_clauses
from ontosim.errors import collect_warnings
from ontosim.text.embeddings import Encoder

pytestmark = pytest.mark.filterwarnings("ignore:The cut")

# The names are stop words and the other words are their own stems, so a plain TF-IDF is the reference.
DESCRIPTIONS = {
    "a": "ship cargo port",
    "an": "ship cargo dock",
    "as": "ship port dock",
    "at": "paint wall red green blue",
    "be": "bake bread",
}
TOOLS = [{"name": name, "description": text} for name, text in DESCRIPTIONS.items()]


def compute_cosines(*texts):
    vectorizer = TfidfVectorizer()
    documents = vectorizer.fit_transform(DESCRIPTIONS.values())
    return (vectorizer.transform(texts) @ documents.T).toarray()


def compute_scores(catalogue, text):
    hits = catalogue.discover(text=text, k=None)
    return np.array([dict(zip(hits["operation_id"], hits["score"], strict=True))[name] for name in DESCRIPTIONS])


@pytest.mark.parametrize("jit_threshold", [-1, 10**18])
def test_score_mixes_the_whole_text_with_its_best_clause(monkeypatch, jit_threshold):
    monkeypatch.setattr("ontosim._core.jit.JIT_THRESHOLD", jit_threshold)
    catalogue, clauses = ServiceCatalogue(TOOLS), ["ship cargo port dock", "red", "xyzzy"]
    assert compute_scores(catalogue, clauses[0]) == pytest.approx(compute_cosines(clauses[0])[0])
    whole, *rows = compute_cosines(". ".join(clauses), *clauses)
    best_clause = np.max([row / (row.max() + 0.05) for row in rows], axis=0)
    expected = 0.45 * whole + 0.55 * best_clause / best_clause.max() * whole.max()
    assert compute_scores(catalogue, ". ".join(clauses)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Open package.json at version 1.2.", []),
        ('Find "Up." Rent it, then pay; log out', ['Find "Up', "Rent it,", "pay", "log out"]),
        ("Tasks:\n- pay\n- log out", ["Tasks:", "pay", "log out"]),
        ("查天气。发邮件", ["查天气", "发邮件"]),
    ],
)
def test_clauses(text, expected):
    assert split_clauses(text) == expected


def test_clause_count_is_bounded_without_losing_words():
    clauses = split_clauses("pay. " * 1000)
    assert len(clauses) <= 32 and " ".join(clauses).split() == ["pay"] * 1000


def test_explanation_names_the_clause():
    hits = ontosim.discover(TOOLS, text="Ship cargo. Then bake bread", explain=True)
    rows = [(row["part"], row["requested"], row["reason"]) for row in hits if row["operation_id"] == "be"]
    assert rows == [
        ("text", "", "shared words: bake, bread"),
        ("clause", "Then bake bread", "shared words: bake, bread"),
    ]


def test_min_score_applies_to_texts_and_examples():
    catalogue = ServiceCatalogue("example:services")
    requests = ["find a dentist", catalogue.services[2], "book an eye test"]
    expected = [row for row in catalogue.discover(requests, None).rows() if row[-1] >= 0.4]
    assert list(dict.fromkeys(row[0] for row in expected)) == ["1", "child-dentist.owls", "3"]
    assert list(catalogue.discover(requests, None, min_score=0.4).rows()) == expected


def test_text_keyword_is_never_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bread.json").write_text('["paint the wall"]')
    assert ontosim.discover(TOOLS, text="bread.json", k=1)["operation_id"] == ["be"]
    assert ontosim.discover(TOOLS, "bread.json", k=1)["operation_id"] == ["at"]
    for arguments in ({}, {"requests": "a", "text": "b"}, {"text": tmp_path}, {"text": "a", "min_score": 2}):
        with pytest.raises(OptionError):
            ontosim.discover(TOOLS, **arguments)


def test_details_carry_the_declared_or_derived_schema():
    schema = {"type": "object", "properties": {"count": {"type": "integer", "minimum": 1}}}
    (hit,) = ontosim.discover([TOOLS[0] | {"inputSchema": schema}], text="ship", details=True)
    assert (hit["description"], hit["input_schema"]) == ("ship cargo port", json.dumps(schema, separators=(",", ":")))
    parameters = [{"name": "id", "in": "path", "description": "The ship"}, {"name": "page", "in": "query"}]
    document = {"openapi": "3.0.0", "paths": {"/ships/{id}": {"get": {"parameters": parameters}}}}
    (hit,) = ontosim.discover(document, text="ship", details=True)
    properties = {"id": {"description": "The ship"}, "page": {}}
    assert json.loads(hit["input_schema"]) == {"type": "object", "properties": properties, "required": ["id"]}


def test_encoder_share_falls_with_the_best_lexical_score_and_caches_no_request(monkeypatch):
    calls = []

    def encode(self, texts, cache=True):
        """Texts about bread or toast are one unit vector, and the others a second."""
        calls.append((texts, cache))
        return np.array(
            [[1, 0] if "bread" in text or "toast" in text or text == "be" else [0, 1] for text in texts], "f"
        )

    monkeypatch.setattr(Encoder, "__init__", lambda self, model, uses_cache: setattr(self, "model", model))
    monkeypatch.setattr(Encoder, "encode", encode)
    monkeypatch.setattr(Encoder, "is_in_vocabulary", lambda self, texts: np.ones(len(texts), bool))
    catalogue, diversity = ServiceCatalogue(TOOLS, embeddings=True), 1 - (0.2**2 + 0.8**2)
    for text in ("toast", "red toast"):
        (lexical,) = compute_cosines(text)
        expected = lexical + diversity * (1 - lexical.max()) ** 1.5 * ([0, 0, 0, 0, 1] - lexical)
        assert compute_scores(catalogue, text) == pytest.approx(expected, abs=1e-6)
    assert [cache for _, cache in calls] == [True, False, False]
    catalogue.add({"name": "grill", "description": "Make toast"})
    catalogue.discover(text="toast")
    assert calls[3] == (["grill: Make toast", "grill"], True)


def test_seal_tools_recall_meets_target(shared_data):
    directory = shared_data / "services/seal-tools"
    run = ontosim.discover(directory / "catalogue", directory / "requests.tsv")
    with pytest.warns(ontosim.OntosimWarning, match="not in the run"):
        assert ontosim.evaluate_discovery(run, directory / "judgements.tsv")["recall_at_5"][0] >= 0.925


@pytest.mark.parametrize("jit_threshold", [-1, 10**18])
@pytest.mark.parametrize("by", ["operation", "service"])
@pytest.mark.parametrize(("k", "min_score"), [(1, 0), (3, 0), (3, 0.7), (500, 0), (500, 0.3)])
def test_top_k_equals_sorted_cosines_across_blocks(monkeypatch, jit_threshold, by, k, min_score):
    monkeypatch.setattr("ontosim._core.jit.JIT_THRESHOLD", jit_threshold)
    monkeypatch.setattr("ontosim.discovery.text_search._MAX_BLOCK_TEXTS", 2)
    rng, words = np.random.default_rng(0), ["ship", "cargo", "port", "dock", "paint", "wall", "red"]
    catalogue, descriptions = ServiceCatalogue(), {}
    for service_id in map(str, range(100, 150)):  # Digits are not terms.
        tools = [{"name": name, "description": " ".join(rng.choice(words, 3, False))} for name in ("a", "an", "as")]
        catalogue.add(tools, service_id=service_id)
        descriptions |= {(service_id, tool["name"]): tool["description"] for tool in tools}
    texts, vectorizer, expected = ["ship", "xyzzy", "red wall", "cargo port dock", "paint"], TfidfVectorizer(), []
    documents = vectorizer.fit_transform(descriptions.values())
    for query_id, row in enumerate((vectorizer.transform(texts) @ documents.T).toarray().round(10), 1):
        best_hits = {}
        for key, score in sorted(zip(descriptions, row, strict=True), key=lambda pair: -pair[1]):
            if row.any() and score >= min_score:
                best_hits.setdefault(key[0] if by == "service" else key, (*key, pytest.approx(score)))
        expected += [(str(query_id), rank, *hit) for rank, hit in enumerate(list(best_hits.values())[:k], 1)]
    with collect_warnings():
        assert list(catalogue.discover(text=texts, k=k, min_score=min_score, by=by).rows()) == expected
