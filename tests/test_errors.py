from pathlib import Path

import pytest

import ontosim

ZOO = [("cat", "animal"), ("dog", "animal")]


@pytest.mark.parametrize(
    ("call", "factory_name"),
    [
        (lambda _: ontosim.measure("lin", "zoo.obo"), "load"),
        (lambda _: ontosim.cluster(Path("zoo.obo")), "load"),
        (lambda _: ontosim.learn("zoo.obo", {"cat": 1}), "load"),
        (lambda _: ontosim.load_model("model.json", "zoo.obo"), "load"),
        (lambda zoo: ontosim.load_annotations(zoo, "homes.tsv"), "load"),
        (lambda zoo: ontosim.measure("lin", zoo, annotations="homes.tsv"), "load_annotations"),
        (lambda _: ontosim.set_measure("best_match_average", "lin"), "measure"),
        (lambda _: ontosim.evaluate(["lin"], "pairs.tsv"), "measure"),
        (lambda _: ontosim.tune("dong", "pairs.tsv"), "measure"),
    ],
)
def test_a_wrong_argument_type_names_the_factory_function(call, factory_name):
    with pytest.raises(ontosim.OntosimError, match=rf"`ontosim\.{factory_name}\("):
        call(ontosim.load(ZOO))


def test_warnings_are_attributed_to_the_caller(tmp_path):
    (tmp_path / "homes.tsv").write_text("entity\tconcept\nflat\tcat\nflat\tunicorn\n")
    zoo = ontosim.load(ZOO)
    with pytest.warns(ontosim.OntosimWarning) as load_warnings:
        ontosim.load_annotations(tmp_path / "homes.tsv", zoo)
    with pytest.warns(ontosim.OntosimWarning) as match_warnings:
        ontosim.match(zoo, ontosim.load([("oak", "tree")]))
    assert {warning.filename for warning in (*load_warnings, *match_warnings)} == {__file__}
