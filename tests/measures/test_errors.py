import gzip

import pytest
from strategies import load_text, parse_hierarchy

import ontosim
from ontosim.errors import InputError, OntosimWarning, OptionError, TooLargeError, UnknownNameError


@pytest.fixture(scope="module")
def ontology():
    return parse_hierarchy("Seizure<Sign Hypotonia<Sign").load()


@pytest.fixture(scope="module")
def lin(ontology):
    return ontosim.measure("lin", ontology)


@pytest.mark.parametrize("name", ["absent.obo", "."])
def test_missing_file_raises(tmp_path, ontology, name):
    with pytest.raises(ontosim.OntosimError, match=r"Cannot read .*Check the path|is a directory"):
        ontosim.load(tmp_path / name)
    with pytest.raises(ontosim.OntosimError, match=r"Cannot read .*Check the path"):
        ontosim.load_annotations(tmp_path / name, ontology)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \n", "empty"),
        (gzip.compress(b"[Term]\nid: A:1\n")[:-6], "truncated"),
        (b"<!DOCTYPE html>\n<html><body><p>404 Not Found</body></html>", "HTML|web page"),
        (b'<?xml version="1.0"?>\n<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">', "truncated"),
        (bytes(range(256)), ""),
    ],
    ids=["empty", "blank", "truncated gzip", "error page", "truncated XML", "binary"],
)
def test_malformed_file_raises(content, cause):
    with pytest.raises(InputError, match=rf"broken\.owl.*({cause})") as error:
        load_text(content, "broken.owl")
    assert str(error.value).isprintable()
    assert len(str(error.value)) < 400


@pytest.mark.parametrize(
    "query",
    [
        lambda lin: lin.score("Sign", "Siezure"),
        lambda lin: lin.explain("Siezure", "Sign"),
        lambda lin: lin.pairs(["Sign"], ["Siezure"]),
        lambda lin: lin.matrix(["Sign"], ["Siezure"]),
        lambda lin: lin.similar("Siezure"),
        lambda lin: lin.similar("Sign", among=["Siezure"]),
    ],
)
def test_unknown_concept_error_has_suggestions(lin, query):
    with pytest.raises(UnknownNameError, match=r"'Siezure' is not a concept.*Did you mean term Seizure"):
        query(lin)


def test_unknown_concept_in_annotation_mapping_raises(ontology):
    with pytest.raises(UnknownNameError, match="Siezure"):
        ontosim.measure("lin", ontology, annotations={"disease": ["Siezure"]})


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("resnick", {}, r"resnick.*resnik\b"),
        ("li", {"gamma": 1}, "gamma.*alpha"),
        ("lin", {"beta": 1}, "beta"),
        ("li", {"alpha": -1}, "alpha"),
        ("li", {"alpha": float("nan")}, "alpha"),
        ("li", {"alpha": "much"}, "alpha"),
        ("dong", {"beta": 1.5}, "beta"),
        ("dong", {"exclude": ["regulate"]}, "regulate"),
        ("jiang_conrath", {"beta": 2}, "beta"),
        ("jiang_conrath", {"weights": {"is_a": -1}}, "weight"),
        ("wang", {"weights": {"is_a": 2}}, "weight"),
        ("wang", {"weights": {"regulate": 0.5}}, "regulate"),
    ],
)
def test_invalid_measure_or_parameter_raises(ontology, name, parameters, message):
    with pytest.raises(OptionError, match=message):
        ontosim.measure(name, ontology, **parameters).score("Seizure", "Sign")


@pytest.mark.parametrize("options", [{"k": 0}, {"k": -1}, {"min_score": float("nan")}])
def test_invalid_k_or_min_score_raises(lin, options):
    with pytest.raises(OptionError):
        lin.similar("Sign", **options)


@pytest.mark.filterwarnings("error")
def test_top_k_warns_only_when_it_splits_a_tie():
    path = ontosim.measure("path", parse_hierarchy("B<A C<A D<B").load())
    assert path.similar("A", k=2)["object_id"] == ["B", "C"]
    with pytest.warns(OntosimWarning, match="inside a tie"):
        assert path.similar("A", k=1)["object_id"] == ["B"]


def test_pairs_of_unequal_length_raise(lin):
    with pytest.raises(OptionError):
        lin.pairs(["Sign", "Seizure"], ["Sign", "Seizure", "Hypotonia"])


def test_empty_lists_give_empty_results(lin):
    assert lin.pairs([], []).shape == (0,)
    assert lin.matrix([], ["Sign"]).values.shape == (0, 1)
    assert lin.matrix(["Sign"], []).values.shape == (1, 0)
    assert len(lin.similar([])) == len(lin.similar("Sign", among=[])) == 0


def test_oversized_matrix_error_suggests_top_k(lin):
    with pytest.raises(TooLargeError, match=r"(?i)top.k|similar"):
        lin.matrix(["Sign"] * 2_000_000)


def test_matrix_across_aspects_warns():
    terms = [("A", "process", ""), ("B", "process", "is_a: A"), ("C", "component", "")]
    ontology = load_text("".join(f"[Term]\nid: {name}\nnamespace: {aspect}\n{edge}\n" for name, aspect, edge in terms))
    with pytest.warns(OntosimWarning, match="in process, but another aspect holds C"):
        assert ontosim.measure("lin", ontology).matrix().values[2].tolist() == [0, 0, 1]
