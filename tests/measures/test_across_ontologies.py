"""Similarity across ontologies that a mapping file joins."""

from math import log

import pytest

import ontosim
from ontosim.cli.app import run

HEADER = "subject_id\tpredicate_id\tobject_id\tmapping_justification\n"


def write_ontology(path, prefix):
    """1 is the root, 2 and 3 are its children, and 4 is under 2."""
    terms = (f"[Term]\nid: {prefix}:{i}\nname: {prefix} {i}\nis_a: {prefix}:{i // 2}\n" for i in (2, 3, 4))
    path.write_text(f"format-version: 1.2\ndefault-namespace: {prefix}\n\n[Term]\nid: {prefix}:1\n" + "".join(terms))
    return path


@pytest.fixture
def write_inputs(tmp_path):
    def write(*rows):
        lines = ("\t".join([*row.split(), "semapv:ManualMappingCuration\n"]) for row in rows)
        (tmp_path / "m.sssom.tsv").write_text(HEADER + "".join(lines))
        return [*(write_ontology(tmp_path / f"{name}.obo", name) for name in ("HP", "MP")), tmp_path / "m.sssom.tsv"]

    return write


@pytest.mark.parametrize("predicate", ["skos:exactMatch", "owl:equivalentClass", "semapv:crossSpeciesExactMatch"])
def test_exact_match_makes_concepts_equivalent(write_inputs, predicate):
    lin = ontosim.measure("lin", ontosim.load(write_inputs(f"MP:2 {predicate} HP:2")))
    assert lin.score("MP:2", "HP:2") == 1
    assert lin.score("MP:4", "HP:4") == pytest.approx(log(8 / 4) / log(8))


@pytest.mark.parametrize("row", ["MP:3 skos:broadMatch HP:4", "HP:4 skos:narrowMatch MP:3"])
def test_broad_and_narrow_matches_add_one_edge(write_inputs, row):
    ontology = ontosim.load(write_inputs(row))
    assert [parent.id for parent in ontology["MP:3"].parents] == ["HP:4", "MP:1"]
    assert [parent.id for parent in ontology["HP:4"].parents] == ["HP:2"]


def test_unused_mappings_are_reported_on_every_load(write_inputs):
    paths = write_inputs("MP:2 skos:exactMatch HP:2", "MP:3 skos:closeMatch HP:3")
    for _ in range(2):
        with pytest.warns(ontosim.OntosimWarning, match="1 of 2 mappings .* skos:closeMatch"):
            assert ontosim.measure("lin", ontosim.load(paths)).score("MP:3", "HP:3") == 0


def test_mappings_that_collapse_a_hierarchy_are_reported(write_inputs):
    with pytest.warns(ontosim.OntosimWarning, match="equivalent to their own parents"):
        ontosim.load(write_inputs("MP:2 skos:exactMatch HP:2", "MP:2 skos:exactMatch HP:4"))


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
def test_mapping_without_its_second_ontology_is_refused(write_inputs):
    human, _, mappings = write_inputs("MP:2 skos:exactMatch HP:2")
    with pytest.raises(ontosim.InputError, match="Load both ontologies"):
        ontosim.load([human, mappings])


def test_with_option_takes_mappings_and_follows_their_edits(write_inputs, capsys):
    for target, is_equivalent in (("HP:2", True), ("HP:3", False)):
        human, mouse, mappings = map(str, write_inputs(f"MP:2 skos:exactMatch {target}"))
        assert run(["compare", human, "MP:2", "HP:2", "--with", mappings, "--with", mouse, "-m", "context"]) == 0
        assert ("\t1.000000\t" in capsys.readouterr().out) == is_equivalent


@pytest.mark.parametrize("agreement", ["-1", "0"])
def test_a_mapping_that_its_reviewer_does_not_accept_adds_no_edge(write_inputs, agreement):
    *ontologies, mappings = write_inputs()
    rows = (f"MP:{i}\tskos:broadMatch\tHP:{i}\tsemapv:LexicalMatching\t{a}\n" for i, a in ((2, "1"), (3, agreement)))
    mappings.write_text(HEADER.replace("\n", "\treviewer_agreement\n") + "".join(rows))
    with pytest.warns(ontosim.OntosimWarning, match="1 of 2 mappings"):
        ontology = ontosim.load([*ontologies, mappings])
    assert [[parent.id for parent in ontology[name].parents] for name in ("MP:2", "MP:3")] == [
        ["HP:2", "MP:1"],
        ["MP:1"],
    ]
