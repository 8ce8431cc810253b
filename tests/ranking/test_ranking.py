import math
import random

import numpy as np
import pytest

import ontosim
from ontosim.ranking import scorer
from ontosim.ranking.likelihood import RankingParameters

pytestmark = pytest.mark.filterwarnings("ignore:Rows of d.hpoa", "ignore:Concepts that are not used")

# root > (eye > (lens > cataract, retina), heart > (valve, rhythm))
PARENTS = {
    "root": [],
    "eye": ["root"],
    "lens": ["eye"],
    "cataract": ["lens"],
    "retina": ["eye"],
    "heart": ["root"],
    "valve": ["heart"],
    "rhythm": ["heart"],
}
HPOA = """database_id disease_name qualifier hpo_id reference evidence onset frequency sex modifier aspect
biocuration"""


def load_ontology(directory, parents):
    stanzas = (
        f"[Term]\nid: T:{name}\nname: {name}\n" + "".join(f"is_a: T:{parent}\n" for parent in parent_names)
        for name, parent_names in parents.items()
    )
    (directory / "t.obo").write_text("format-version: 1.2\n\n" + "\n".join(stanzas))
    return ontosim.load(directory / "t.obo")


def load_diseases(directory, ontology, profiles):
    """A frequency is "n/m", a percentage, "" if unknown, or NOT."""
    lines = ["\t".join(HPOA.split())]
    for name, profile in profiles.items():
        for concept, frequency in profile.items():
            qualifier, frequency = ("NOT", "") if frequency == "NOT" else ("", frequency)
            lines.append(f"{name}\tThe {name}\t{qualifier}\tT:{concept}\tPMID:1\tPCS\t\t{frequency}\t\t\tP\tx")
    (directory / "d.hpoa").write_text("\n".join(lines) + "\n")
    return ontosim.load_annotations(directory / "d.hpoa", ontology)


@pytest.fixture
def ontology(tmp_path):
    return load_ontology(tmp_path, PARENTS)


def compute_naive_scores(parents, profiles, observed, excluded):
    """A scalar implementation of the formulas in docs/ranking-method.md."""
    usual, prior, inherited, power, association, *_ = RankingParameters()

    def get_ancestors(t):
        return {t}.union(*map(get_ancestors, parents[t]))

    def parse_frequency(text):
        if "/" in text:
            n, m = map(int, text.split("/"))
            return (n + prior * usual) / (m + prior)
        return min(0.99, float(text[:-1]) / 100) if text else usual

    def compute_probability(a, d):
        return 1 - math.prod(1 - value for u, value in f[d].items() if a in get_ancestors(u))

    def compute_likelihood(t, d):
        is_negated = compute_probability(t, d) == 0 and any(profiles[d].get(a) == "NOT" for a in get_ancestors(t))
        coefficients = {
            a: 1 if a in f[d] else 0 if all(compute_probability(a, e) for e in f) else inherited
            for a in get_ancestors(t)
        }
        match = sum(compute_probability(a, d) / b[a] * coefficients[a] for a in get_ancestors(t))
        association_score = sum(
            f[d][u] / size[d] * compute_probability(t, e) / b[t] * mean_size / size[e] * f[e].get(u, 0) / total[u]
            for u in f[d]
            for e in f
        )
        return 1 + (match * (size[d] / mean_size) ** -power + association * association_score) / (
            2 if is_negated else 1
        )

    def compute_weight(t, members):
        gain = {a: math.log(min([b[p] for p in parents[a]], default=1) / b[a]) for a in get_ancestors(t)}
        return sum(gain[a] / sum(a in get_ancestors(m) for m in members) for a in gain) / sum(gain.values())

    f = {d: {u: parse_frequency(x) for u, x in profile.items() if x != "NOT"} for d, profile in profiles.items()}
    b = {a: (1 + sum(compute_probability(a, d) for d in f)) / (1 + len(f)) for a in parents}
    total = {u: 1 + sum(f[d].get(u, 0) for d in f) for u in parents}
    size = {d: 1 + sum(f[d].values()) for d in f}
    mean_size = sum(size.values()) / len(f)
    scores = dict.fromkeys(f, 0)
    for t in observed:
        values = {d: compute_likelihood(t, d) for d in f}
        for d in f:
            scores[d] += compute_weight(t, observed) * math.log(values[d] * len(f) / sum(values.values()))
    total_weight = max(1, sum(compute_weight(t, excluded) for t in excluded))
    for t in excluded:
        for d in f:
            scores[d] -= compute_weight(t, excluded) / total_weight * 0.25 * compute_probability(t, d) ** 4
    return scores


@pytest.mark.parametrize("cached_cells", [1 << 20, 20])
@pytest.mark.parametrize("seed", range(8))
def test_scores_match_naive_implementation(tmp_path, monkeypatch, seed, cached_cells):
    # Odd seeds use the dense product, and even seeds the sparse one.
    monkeypatch.setattr("ontosim.ranking.likelihood._SPARSE_STEP_COST", seed % 2 * 10**6)
    monkeypatch.setattr(scorer, "_MAX_CACHED_CELLS", cached_cells)
    generator = random.Random(seed)
    parents = {f"c{i}": sorted({f"c{generator.randrange(i)}" for _ in range(2 if i else 0)}) for i in range(16)}
    names, frequencies = list(parents), ["", "1/2", "9/10", "30%", "100%"]
    profiles = {
        f"D:{d}": {
            name: generator.choice(frequencies + ["NOT"] * i) for i, name in enumerate(generator.sample(names, 4))
        }
        for d in range(7)
    }
    queries = {f"q{i}": generator.sample(names[:13], 3) for i in range(4)}
    excluded = {"q1": names[13:], "q2": names[-1:]}
    annotations = load_diseases(tmp_path, load_ontology(tmp_path, parents), profiles)
    table = ontosim.rank(queries, annotations, None, excluded=excluded)
    explanations = list(ontosim.rank(queries, annotations, None, excluded=excluded, explain=True))
    expected = {q: compute_naive_scores(parents, profiles, queries[q], excluded.get(q, [])) for q in queries}
    assert len(table) == 4 * 7
    for row in table:
        query, entity = hit = row["query_id"], row["entity_id"]
        assert row["score"] == pytest.approx(expected[query][entity])
        contributions = [
            finding["concept_score"] for finding in explanations if (finding["query_id"], finding["entity_id"]) == hit
        ]
        assert sum(contributions) == pytest.approx(row["score"])


def test_ties_share_rank_and_sort_by_id(ontology):
    genes = ontosim.Annotations.of(ontology, {"z": "lens", "a": "lens", "m": "retina", "b": "valve"})
    table = ontosim.rank({"a": ["lens"], "second": ["valve"]}, genes, 4)
    assert table.columns == [
        "query_id",
        "rank",
        "entity_id",
        "entity_label",
        "score",
        "reason",
        "p_value",
        "next_findings",
    ]
    assert table["entity_id"][:5] == ["a", "z", "m", "b", "b"]
    assert table["rank"][:5].tolist() == [1, 1, 3, 4, 1]
    with pytest.warns(ontosim.OntosimWarning, match="inside a tie"):
        assert ontosim.rank("lens", genes, 1)["entity_id"] == ["a"]


def test_concept_in_unannotated_branch_scores_zero(ontology):
    genes = ontosim.Annotations.of(ontology, {"large": ["lens", "retina"], "small": ["lens"]})
    assert ontosim.rank("valve", genes)["score"].tolist() == [0, 0]


def test_frequencies_and_exclusions_change_order(tmp_path, ontology):
    profiles = {"D:1": {"lens": "9/10", "valve": "9/10"}, "D:2": {"lens": "8/10", "rhythm": "10/10"}}
    annotations = load_diseases(tmp_path, ontology, profiles)
    assert ontosim.rank(["lens"], annotations)["entity_id"] == ["D:1", "D:2"]
    table = ontosim.rank(["lens"], annotations, excluded=["valve"])
    assert table["entity_label"] == ["The D:2", "The D:1"]
    assert "not valve -0." in table[1]["reason"]
    patient = load_diseases(tmp_path, ontology, {"P:1": {"lens": "", "valve": "NOT"}})
    assert np.array_equal(ontosim.rank(patient, annotations)["score"], table["score"])


def test_explain_reports_relation_and_match(tmp_path, ontology):
    annotations = load_diseases(tmp_path, ontology, {"D:1": {"lens": "1/4", "valve": "NOT"}})
    queries = {name: [name] for name in ("lens", "eye", "cataract", "retina", "rhythm", "valve")}
    table = ontosim.rank(queries, annotations, explain=True)
    assert table["relation"] == ["same", "narrower", "broader", "related", "none", "absent"]
    assert table["match_label"] == ["lens"] * 4 + ["", "valve"]
    assert table["frequency"][0] == 0.25
    assert ontosim.rank("valve", annotations)["reason"] == ["valve (listed as absent) +0.00"]


def test_distant_relative_is_not_called_a_match(ontology):
    genes = ontosim.Annotations.of(ontology, {"a": "retina", **dict.fromkeys("bcde", "valve")})
    assert ontosim.rank("lens", genes, 1)["reason"][0].startswith("lens ~ retina +")
    assert ontosim.rank("cataract", genes, 1)["reason"][0].startswith("cataract (not annotated, shares eye) +")


def test_set_measure_replaces_likelihood_ratio(ontology):
    genes = ontosim.Annotations.of(ontology, {"a": ["cataract", "valve"], "b": ["retina"]})
    simui = ontosim.set_measure("simui", ontosim.measure("lin", ontology))
    table = ontosim.rank({"a": ["lens"]}, genes, measure=simui)
    assert table["entity_id"] == ["a", "b"]  # A tie (3 / 6 and 2 / 4), sorted by id.
    assert table["score"] == pytest.approx([3 / 6, 2 / 4])
    assert table[0]["reason"].startswith("lens ~ cataract")
    with pytest.warns(ontosim.OntosimWarning, match="does not use excluded"):
        ontosim.rank("lens", genes, excluded="valve", measure=simui)


def test_dropped_inputs_raise_or_warn(ontology):
    genes = ontosim.Annotations.of(ontology, {"a": ["lens"], "b": ["valve"]})
    with pytest.raises(ontosim.InputError, match="no observed concept"):
        ontosim.rank([], genes, excluded=["lens"])
    with pytest.warns(ontosim.OntosimWarning, match="no ranking: blank"):
        assert set(ontosim.rank({"blank": [], "full": ["lens"]}, genes)["query_id"]) == {"full"}
    with pytest.warns(ontosim.OntosimWarning, match="not ranked: bare"):
        assert len(ontosim.rank("lens", ontosim.Annotations.of(ontology, {"bare": [], **genes}))) == 2
    with pytest.warns(ontosim.OntosimWarning, match="such as eye, is ignored"):
        assert "not" not in ontosim.rank("lens", genes, excluded="eye")[0]["reason"]
    with pytest.raises(ontosim.OptionError, match="not a query"):
        ontosim.rank({"p": "lens"}, genes, excluded={"q": "valve"})


@pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")
@pytest.mark.parametrize("has_exclusions", [False, True])
def test_accuracy_on_published_cases(shared_data, has_exclusions):
    directory = shared_data / "hpo"
    hp = ontosim.load(directory / "hp.obo.gz")
    omim = ontosim.load_annotations(directory / "phenotype.hpoa.gz", hp, source="OMIM")
    truth = dict(line.split("\t") for line in (directory / "cases-diagnoses.tsv").read_text().splitlines()[1:])
    cases_by_diagnosis = {diagnosis: [] for diagnosis in truth.values()}
    table = ontosim.rank(
        directory / "cases.tsv", omim, excluded=directory / "cases-excluded.tsv" if has_exclusions else None
    )
    for case, diagnosis in truth.items():
        cases_by_diagnosis[diagnosis].append(case)
    positions = {row["query_id"]: i % 10 for i, row in enumerate(table) if truth[row["query_id"]] == row["entity_id"]}
    # Without frequencies, the accuracies are 0.325 and 0.634.
    for k, minimum in ((1, 0.37), (10, 0.645)):
        assert (
            np.mean([np.mean([positions.get(case, 10) < k for case in cases]) for cases in cases_by_diagnosis.values()])
            > minimum
        )
