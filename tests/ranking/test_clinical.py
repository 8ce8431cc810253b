"""Exclusions, genes, panels, p-values, patient details and reasons."""

import csv
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd
import pytest

import ontosim
from ontosim import OntosimWarning, rank

pytestmark = pytest.mark.filterwarnings("ignore:Rows of", "ignore:The cutoff")

BY_MODE = {
    "AD": "lens, Autosomal dominant inheritance, Adult onset",
    "AR": "lens, Autosomal recessive inheritance, Congenital onset",
    "XLR": "lens, X-linked recessive inheritance",
    "unknown": "lens",
}
MARFAN = ["Arachnodactyly", "Ectopia lentis", "Aortic root aneurysm", "Tall stature"]


def get_scores(table):
    return dict(zip(table["entity_id"], table["score"].tolist(), strict=True))


def test_exclusion_only_lowers_diseases_that_have_the_finding(load_hpoa):
    diseases = load_hpoa({"obligate": "lens, valve=100%", "rare": "lens, valve=10%", "none": "lens, rhythm"})
    before, after = (get_scores(rank("lens", diseases, excluded=excluded)) for excluded in ([], ["valve"]))
    changes = {name: after[name] - before[name] for name in before}
    assert changes == pytest.approx({"obligate": -0.25 * 0.99**4, "rare": -0.25 * 0.1**4, "none": 0})
    assert get_scores(rank("lens", diseases, excluded="valve", use_exclusions=False)) == before


def test_gene_has_the_score_of_its_best_disease(tmp_path, hp, load_hpoa):
    profiles = {"D1": "lens, retina", "D2": "valve, rhythm, palate", "D3": "lens, teeth"}
    genes = {"D1": "many", "D2": "many", "D3": "single"}
    rows = [f"{genes[d]}\t{d}\t{hp[name].id}" for d, names in profiles.items() for name in names.split(", ")]
    (tmp_path / "genes.tsv").write_text("\n".join(["gene\tdisease_id\thpo_id", *rows]))
    annotations = ontosim.load_annotations(tmp_path / "genes.tsv", hp)
    for query, best in ((["lens", "retina"], "D1"), (["valve"], "D2")):
        table, disease_scores = rank(query, annotations), get_scores(rank(query, load_hpoa(profiles)))
        assert (table["entity_id"], table["disease_id"]) == (["many", "single"], [best, "D3"])
        assert table["score"] == pytest.approx([disease_scores[best], disease_scores["D3"]])
        assert rank(query, annotations, k=1, explain=True)["concept_score"].sum() == pytest.approx(table["score"][0])


def test_panel_filters_the_full_ranking(tmp_path, load_hpoa):
    diseases = load_hpoa({"a": "lens, valve", "b": "lens", "c": "retina", "d": "teeth"})
    expected = [
        (row["entity_id"], row["score"], row["p_value"]) for row in rank("lens", diseases) if row["entity_id"] in "ad"
    ]
    (tmp_path / "panel.txt").write_text("d\na\n")
    for table in (
        rank("lens", diseases, entities=["d", "a"]),
        rank("lens", diseases, entities=tmp_path / "panel.txt"),
        rank("lens", diseases.select(["d", "c", "a"]).select(["a", "d"])),
    ):
        assert [(row["entity_id"], row["score"], row["p_value"]) for row in table] == expected
        assert table["rank"].tolist() == [1, 2]


def test_p_value_matches_enumeration_of_all_queries(load_hpoa):
    profiles = {"a": "lens, valve", "b": "lens, retina, teeth", "c": "lens, rhythm", "d": "palate, teeth"}
    names = ", ".join(profiles.values()).split(", ")
    pairs = list(combinations(sorted(set(names)), 2))
    table = rank({str(pair): pair for pair in pairs}, load_hpoa(profiles), k=1)
    # The probability of drawing both concepts, in either order, without replacement.
    shares = [[names.count(name) / len(names) for name in pair] for pair in pairs]
    probabilities = np.array([prod(pair) * sum(1 / (1 - share) for share in pair) for pair in shares])
    expected = [probabilities[table["score"] >= score - 1e-9].sum() for score in table["score"]]
    assert table["p_value"] == pytest.approx(expected, abs=0.035)  # Three standard errors.


@pytest.mark.parametrize(
    ("terms", "inheritance", "expected"),
    [
        (["Autosomal recessive inheritance"], None, ["AR", "unknown"]),
        (["X-linked inheritance"], None, ["XLR", "unknown"]),
        ([], "ad, XL", ["AD", "XLR", "unknown"]),
        ([], "recessive", ["AR", "XLR", "unknown"]),
    ],
)
def test_inheritance_filters_diseases_with_only_other_modes(load_hpoa, terms, inheritance, expected):
    assert rank(["lens", *terms], load_hpoa(BY_MODE), inheritance=inheritance)["entity_id"] == expected


def test_query_without_a_hit_is_reported(load_hpoa):
    with pytest.warns(OntosimWarning, match="none is listed for: second"):
        table = rank(
            {"first": "lens", "second": "lens"}, load_hpoa(BY_MODE), entities="AD", inheritance={"second": "AR"}
        )
    assert table["query_id"] == ["first"]


def test_female_patient_lowers_x_linked_recessive_diseases(tmp_path, load_hpoa):
    (tmp_path / "patients.csv").write_text("patient,sex,hpo\ngirl,F,lens\nboy,M,lens\n")
    table = rank(tmp_path / "patients.csv", load_hpoa(BY_MODE))
    assert [(row["query_id"], row["entity_id"], row["score"]) for row in table if row["score"]] == [("girl", "XLR", -2)]
    assert table["reason"][-1].endswith("sex -2.00 (contradicted)")


@pytest.mark.parametrize(
    ("terms", "onset", "flagged"),
    [
        (["Adult onset"], None, "AR"),
        ([], "P30Y", "AR"),
        ([], 45, "AR"),
        ([], "3 days", "AD"),
        ([], "45 years, 2 months", "AR"),
        ([], "P0D", "AD"),
    ],
)
def test_distant_onset_is_flagged_but_not_scored(load_hpoa, terms, onset, flagged):
    with pytest.warns(OntosimWarning, match="onset is not used in the score"):
        table = rank(["lens", *terms], load_hpoa(BY_MODE), onset=onset)
    assert [row["entity_id"] for row in table if "onset" in row["reason"]] == [flagged]
    assert table["score"].tolist() == [0] * 4


def test_unused_details_are_reported(load_hpoa):
    with pytest.warns(OntosimWarning, match="not used.*Sporadic"):
        rank(["lens", "Sporadic"], load_hpoa(BY_MODE))
    with pytest.warns(OntosimWarning, match="inheritance is not used"):
        assert len(rank(["lens", "Autosomal dominant inheritance"], load_hpoa({"a": "lens", "b": "valve"}))) == 2
    with pytest.raises(ontosim.OptionError, match="onset 'soon'"):
        rank("lens", load_hpoa(BY_MODE), onset="soon")


def test_reason_separates_association_from_matches(load_hpoa):
    profiles = {f"both{i}": "palate=100%, valve=100%, teeth=100%" for i in range(2)}
    profiles |= {"similar": "valve=100%, teeth=100%", "negated": "lens, palate=0/9"}
    diseases = load_hpoa(
        profiles | {f"mouth{i}": "teeth=100%" for i in range(9)} | {f"eye{i}": "lens" for i in range(60)}
    )
    rows = {row["entity_id"]: row for row in rank("palate", diseases, k=None, explain=True)}
    assert [
        (rows[name]["evidence"], rows[name]["match_label"]) for name in ("both0", "similar", "negated", "eye0")
    ] == [
        ("matched", "palate"),
        ("seen in similar diseases", ""),
        ("contradicted", "palate"),
        ("not annotated", ""),
    ]
    assert rank("palate", diseases, entities="similar")["reason"][0].startswith("palate (seen in similar diseases) +")


def test_next_findings_are_unexamined_and_not_shared(load_hpoa):
    profiles = {"a": "lens, teeth=90%, valve=90%, palate=90%", "b": "lens, teeth=90%, rhythm=70%, retina=90%"}
    diseases = load_hpoa(profiles | {f"other{i}": "heart" for i in range(20)})
    table = rank("lens", diseases, k=2, excluded="palate")
    assert dict(zip(table["entity_id"], table["next_findings"], strict=True)) == {"a": "valve", "b": "retina; rhythm"}


def test_next_findings_omit_an_ancestor_of_another(load_hpoa):
    diseases = load_hpoa({"a": "lens, heart=90%, valve=80%", "b": "lens"} | {f"other{i}": "teeth" for i in range(9)})
    assert set(rank("lens", diseases, k=2)["next_findings"]) == {"valve", ""}


def test_queries_from_pandas(load_hpoa):
    diseases = load_hpoa({"a": "lens", "b": "valve"})
    frame = pd.DataFrame({"patient": [1, 1, 2], "hpo": ["lens", "retina", "valve"]})
    expected = list(rank({"1": ["lens", "retina"], "2": ["valve"]}, diseases))
    for queries in (frame, frame.groupby("patient")["hpo"].apply(list), frame.set_index("patient")["hpo"]):
        assert list(rank(queries, diseases, excluded={2: []})) == expected
    assert set(rank(frame["hpo"], diseases)["query_id"]) == {"query"}


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
def test_causal_genes_of_published_cases(shared_data):
    hp = ontosim.load(shared_data / "hpo/hp.obo.gz")
    genes = ontosim.load_annotations(shared_data / "hpo/genes_to_phenotype.txt.gz", hp)
    best = rank(MARFAN, genes, k=1)[0]
    assert (best["entity_label"], best["disease_id"]) == ("FBN1", "OMIM:154700")
    assert rank(MARFAN, genes.select(["TGFBR2", "FBN1"]))[0]["score"] == best["score"]
    table = rank(shared_data / "hpo/cases.tsv", genes)
    positions = {(row["query_id"], row["entity_label"]): i % 10 for i, row in enumerate(table)}
    by_gene = {}
    for row in csv.DictReader((shared_data / "hpo/cases-details.tsv").read_text().splitlines(), delimiter="\t"):
        by_gene.setdefault(row["gene_symbol"], []).append(positions.get((row["case_id"], row["gene_symbol"]), 10))
    for k, minimum in ((1, 0.34), (10, 0.67)):
        assert np.mean([np.mean(np.array(values) < k) for values in by_gene.values()]) >= minimum
