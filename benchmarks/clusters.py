"""The tables of docs/semantic-field.md: agreement of clusters with the branches of public ontologies.

    python benchmarks/clusters.py DATA_DIRECTORY [field|published]

DATA_DIRECTORY contains NAMING_FILES, and ka.owl, swrc.owl and finance.owl in owl/.
"""

import argparse
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import ontosim
from ontosim._core.arrays import Array
from ontosim.clustering.result import Clustering
from ontosim.evaluation.clusters import ari, error_rate, nmi

Task = tuple[str, ontosim.Ontology, Array]

TRIAL_SEEDS = range(100, 105)  # Disjoint from the tuning seeds.
NAMING_FILES = {
    "HPO": "hpo/hp.obo.gz",
    "GO": "go/go-basic-2021-12.obo.gz",
    "pizza": "owl/pizza.owl",
    "Cell Ontology": "owl/cl-edit.ofn",
    "DOID": "owl/doid-2018.obographs.json.gz",
    # Not used for tuning.
    "UAT": "skos/uat.rdf",
    "schema.org": "owl/schemaorg-30.0.jsonld",
    "PATO": "owl/pato.obo",
    "GALEN": "owl/galen.owl",
    "WordNet nouns": "wordnet/wordnet-nouns.obo.gz",
}


def compute_gold_classes(ontology: ontosim.Ontology, branch_roots: Array) -> Array:
    """Return each concept's most specific branch root, or -1 if it has none or several."""
    ancestors = ontology.taxonomy.ancestors
    root_ancestors = ancestors.filter_entries(np.isin(ancestors.indices, branch_roots))
    strict_ancestors = {
        branch_root: set(root_ancestors.get_row(branch_root).tolist()) - {branch_root}
        for branch_root in branch_roots.tolist()
    }
    gold = np.full(len(ontology), -1)
    for concept in range(len(ontology)):
        candidates = set(root_ancestors.get_row(concept).tolist())
        if len(lowest := candidates.difference(*(strict_ancestors[branch_root] for branch_root in candidates))) == 1:
            gold[concept] = lowest.pop()
    return gold


def get_children(ontology: ontosim.Ontology, concepts: Array) -> Array:
    return np.unique(ontology.taxonomy.children.take(np.asarray(concepts)).indices)


def find_top_branches(ontology: ontosim.Ontology) -> Array:
    """Return the branches of three or more classes, replacing any dominant one (70%) by its children."""
    sizes, branch_roots = ontology.taxonomy.descendant_counts, ontology.taxonomy.roots
    while (is_dominant := sizes[branch_roots] >= 0.7 * len(ontology)).any():
        branch_roots = np.union1d(branch_roots[~is_dominant], get_children(ontology, branch_roots[is_dominant]))
    return branch_roots[sizes[branch_roots] >= 3]


def iter_large_tasks(data_directory: Path) -> Iterator[Task]:
    hpo = ontosim.load(data_directory / "hpo/hp.obo.gz", relations=["is_a"])
    top = get_children(hpo, hpo.indices("HP:0000118"))
    yield "HPO top", hpo, compute_gold_classes(hpo, top)
    yield "HPO level 2", hpo, compute_gold_classes(hpo, get_children(hpo, top))
    go = ontosim.load(data_directory / "go/go-basic-2021-12.obo.gz", relations=["is_a"])
    yield "GO top", go, compute_gold_classes(go, get_children(go, go.taxonomy.roots))
    yield ("GO slim", go, compute_gold_classes(go, np.setdiff1d(go.select(subset="goslim_generic"), go.taxonomy.roots)))


def iter_small_tasks(data_directory: Path) -> Iterator[Task]:
    """Level 2 is the top branches. Each further level adds the branches of three or more classes below."""
    for name in ("ka", "swrc", "finance"):
        ontology = ontosim.load(data_directory / f"owl/{name}.owl", relations=["is_a"])
        branch_roots = find_top_branches(ontology)
        for level in (2, 3, 4):
            yield f"{name} level {level}", ontology, compute_gold_classes(ontology, branch_roots)
            child_concepts = get_children(ontology, branch_roots)
            branch_roots = np.union1d(
                branch_roots, child_concepts[ontology.taxonomy.descendant_counts[child_concepts] >= 3]
            )


def count_classes(gold: Array) -> int:
    return len(np.unique(gold[gold >= 0]))


def measure_stability(ontology: ontosim.Ontology, k: int, method: str, seed: int) -> list[float]:
    """Return the ARI on the remaining concepts after deleting 100 leaves: refitted, then frozen."""
    taxonomy, names = ontology.taxonomy, ontology.names
    leaves = np.flatnonzero(taxonomy.descendant_counts == 1)
    deleted = np.random.default_rng(seed).choice(leaves, 100, replace=False)
    parents = taxonomy.parents
    edges = np.column_stack([parents.row_indices, parents.indices])

    def build_release(pairs: Array) -> ontosim.Ontology:
        stanzas = {index: f"[Term]\nid: {names[index]}\n" for index in np.unique(pairs).tolist()}
        for index in stanzas if ontology.aspects else ():
            stanzas[index] += f"namespace: {ontology.aspects[taxonomy.aspect[index]]}\n"
        for child, parent in pairs.tolist():
            stanzas[child] += f"is_a: {names[parent]}\n"
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "release.obo")
            path.write_text("\n".join(["format-version: 1.2\n", *stanzas.values()]), encoding="utf-8")
            return ontosim.load(path, cache=False)

    after = build_release(edges[~np.isin(edges[:, 0], deleted)])
    old = ontosim.cluster(ontology, k=k, method=method)
    shared = old.assignment[ontology.indices(after.names[: len(after)])]
    results = (ontosim.cluster(after, k=k, method=method, frozen=frozen) for frozen in (None, old.frozen))
    return [ari(shared, result.assignment) for result in results]


def score_names(result: Clustering) -> tuple[float, float]:
    """Return the purity of the names, and the mean Dice coefficient of a cluster and its named branches.

    The root would be a pure name, but with a low Dice coefficient.
    """
    covered_count, dice = 0, 0.0
    for cluster_id, name in enumerate(result.names(), start=1):
        members = set(result.indices[result.assignment == cluster_id].tolist())
        named = {
            descendant for top in name.concepts for descendant in result.ontology.taxonomy.get_descendants(top).tolist()
        }
        covered_count += len(members & named)
        dice += len(members) * 2 * len(members & named) / (len(members) + len(named))
    return covered_count / len(result), dice / len(result)


def print_names(data_directory: Path, method: str) -> None:
    print("| Ontology | Concepts | k | Smallest | Purity | Dice |\n|---|---|---|---|---|---|")
    for title, path in NAMING_FILES.items():
        result = ontosim.cluster(ontosim.load(data_directory / path), method=method)
        sizes = np.bincount(result.assignment)[1:]
        purity, dice = score_names(result)
        print(f"| {title} | {len(result):,} | {len(sizes)} | {sizes.min()} | {purity:.3f} | {dice:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("method", nargs="?", default="field")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ontosim.OntosimWarning)
    print_names(arguments.data, arguments.method)
    large = list(iter_large_tasks(arguments.data))
    print("\n| Gold | k | Scored | NMI | ARI | Error rate |\n|---|---|---|---|---|---|")
    for title, ontology, gold in [*large, *iter_small_tasks(arguments.data)]:
        k, scored = count_classes(gold), gold >= 0
        predicted = ontosim.cluster(ontology, k=k, method=arguments.method).assignment
        scores = " | ".join(f"{metric(gold[scored], predicted[scored]):.3f}" for metric in (nmi, ari, error_rate))
        print(f"| {title} | {k} | {scored.sum():,} | {scores} |")
    print("\n| 100 leaves deleted | Least ARI of 5, afresh | Frozen |\n|---|---|---|")
    for title, ontology, gold in large[::2]:
        trials = [measure_stability(ontology, count_classes(gold), arguments.method, seed) for seed in TRIAL_SEEDS]
        print(f"| {title} | {' | '.join(f'{minimum:.3f}' for minimum in np.min(trials, axis=0))} |")


if __name__ == "__main__":
    main()
