"""The accuracy of ontology matching.

    python benchmarks/alignments.py DATA_DIRECTORY [PART ...]

The parts are tracks, bands, unrelated, ablation, published, feedback, broader and releases; the default is all of them.
The directory holds oaei/tasks.tsv (track, task, source, target, reference) with the files that it names,
oaei/doid-ordo, taxonomies/{shopify,google,shopify-google}.tsv.gz, two releases of GO, and the files in `UNRELATED`.
"""

import argparse
import csv
import gzip
import re
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

import ontosim
from ontosim.evaluation.alignments import evaluate_alignment
from ontosim.matching.alignment import Alignment, load_alignment
from ontosim.matching.features import FEATURES_BY_EVIDENCE
from ontosim.ontology.mappings import BROAD, EXACT

TRACKS = {"anatomy": "Anatomy", "conference": "Conference", "largebio": "FMA-NCI", "dh": "DH (macro)"}
LARGE_TRACKS = {"mondo": "DOID-ORDO, Mondo", "consensus": "DOID-ORDO, consensus", "shopify": "Shopify-Google"}
UNRELATED = (
    ("skos/uat.rdf", "hpo/hp.obo.gz"),
    ("skos/uat.rdf", "owl/pato.obo"),
    ("taxonomies/google.tsv.gz", "oaei/anatomy/human.owl"),
    ("owl/pato.obo", "taxonomies/google.tsv.gz"),
    ("oaei/conference/iasted.owl", "owl/galen.owl"),
    ("owl/wine.rdf", "hpo/hp.obo.gz"),
)
BANDS = ((0, 0.9), (0.9, 0.95), (0.95, 1.01))
CUTOFFS = (1, 3, 5)
REVIEWED_FRACTION = 0.5


class Task(NamedTuple):
    track: str
    source: ontosim.Ontology
    target: ontosim.Ontology
    reference: Alignment
    judged: frozenset[str] | None = None  # If given, only the pairs of these IRIs are scored.

    def match(self, **options) -> Alignment:
        alignment = ontosim.match(self.source, self.target, **options)
        if self.judged is None:
            return alignment
        return alignment.with_mappings(m for m in alignment.mappings if self.judged.issuperset(m.pair))


@cache
def load_tasks(data: Path) -> list[Task]:
    directory, loaded_tasks = data / "oaei", []
    with (directory / "tasks.tsv").open(encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            sides = [ontosim.load(directory / row[side], imports=False) for side in ("source", "target")]
            loaded_tasks.append(Task(row["track"], *sides, load_alignment(directory / row["reference"], *sides)))
    return loaded_tasks


@cache
def load_large_tasks(data: Path) -> list[Task]:
    directory = data / "oaei/doid-ordo"
    diseases = [ontosim.load(directory / f"{side}.owl.gz", imports=False) for side in ("source", "target")]
    judged = frozenset(gzip.decompress((directory / "judged.tsv.gz").read_bytes()).decode().split())
    shopify, google = (ontosim.load(data / f"taxonomies/{name}.tsv.gz") for name in ("shopify", "google"))
    # Shopify also maps each narrower category to its nearest Google ancestor. Only the topmost are equivalences.
    published = load_alignment(data / "taxonomies/shopify-google.tsv.gz", shopify, google)
    targets = dict(m.pair for m in published.mappings)
    topmost = (m for m in published.mappings if all(targets.get(p.iri) != m.object for p in shopify[m.subject].parents))
    return [
        Task("mondo", *diseases, load_alignment(directory / "reference.tsv", *diseases), judged),
        Task("consensus", *diseases, load_alignment(directory / "consensus.tsv.gz", *diseases)),
        Task("shopify", shopify, google, published.with_mappings(topmost)),
    ]


def count_outcomes(alignment: Alignment, reference: Alignment) -> tuple[int, int, int]:
    result = evaluate_alignment(alignment, reference)
    return len(result.correct), len(result.wrong), len(result.missed)


def compute_track_scores(outcomes: list[tuple[str, tuple[int, int, int]]]) -> np.ndarray:
    """Precision, recall and F1 for each track. Digital Humanities averages its tasks; the rest pool them."""
    rows = []
    for track in filter({name for name, _ in outcomes}.__contains__, TRACKS | LARGE_TRACKS):
        table = np.array([task_counts for name, task_counts in outcomes if name == track])
        correct, wrong, missed = table.T if track == "dh" else table.sum(axis=0)
        denominators = correct + wrong, correct + missed, correct + (wrong + missed) / 2
        rows.append([np.mean(correct / np.maximum(denominator, 1e-9)) for denominator in denominators])
    return np.array(rows)


def evaluate_tracks(data: Path, **options) -> np.ndarray:
    return compute_track_scores(
        [(task.track, count_outcomes(task.match(**options), task.reference)) for task in load_tasks(data)]
    )


@cache
def match_all_tasks(data: Path) -> list[tuple[Task, Alignment]]:
    return [(task, task.match()) for task in (*load_tasks(data), *load_large_tasks(data))]


def report_tracks(data: Path) -> Iterator[list]:
    yield ["Track", "Precision", "Recall", "F1"]
    outcomes = [(task.track, count_outcomes(alignment, task.reference)) for task, alignment in match_all_tasks(data)]
    for name, row in zip((TRACKS | LARGE_TRACKS).values(), compute_track_scores(outcomes), strict=True):
        yield [name, *row]


def report_bands(data: Path) -> Iterator[list]:
    yield ["Precision (mappings)", "Below 0.90", "0.90 to 0.95", "From 0.95"]
    results = [(task.track, evaluate_alignment(alignment, task.reference)) for task, alignment in match_all_tasks(data)]
    for track, name in (TRACKS | LARGE_TRACKS).items():
        rows = [
            (mapping.confidence, is_correct)
            for result_track, result in results
            for is_correct, part in ((True, result.correct), (False, result.wrong))
            for mapping in part.mappings
            if result_track == track
        ]
        bands = ([is_correct for confidence, is_correct in rows if low <= confidence < high] for low, high in BANDS)
        yield [name.removesuffix(" (macro)"), *(f"{np.mean(band):.2f} ({len(band):,})" for band in bands)]


def report_unrelated(data: Path) -> Iterator[list]:
    """List every exact match between ontologies of different domains, where a match is probably a homonym."""
    yield ["Source", "Target", "Exact matches"]
    for source, target in UNRELATED:
        rows = (row for row in ontosim.match(data / source, data / target) if row["predicate_id"] == EXACT)
        yield [source, target, "; ".join(f"{row['subject_label']} = {row['object_label']}" for row in rows)]


def report_ablation(data: Path) -> Iterator[list]:
    yield ["F1", *TRACKS.values()]
    settings = [{}, *({"without": kind} for kind in FEATURES_BY_EVIDENCE), {"repair": False}, {"one_to_one": True}]
    for options in settings:
        name = "".join(f"`{key}={value!r}`" for key, value in options.items()) or "default"
        yield [name, *evaluate_tracks(data, **options)[:, 2]]


def report_published(data: Path) -> Iterator[list]:
    yield ["Track", "Method", *(f"{kind}@{n}" for kind in ("P", "Graded P") for n in CUTOFFS)]
    for track, method in product(TRACKS, ("published", "default")):
        rows = []
        for task in (task for task in load_tasks(data) if task.track == track):
            result = evaluate_alignment(alignment := task.match(method=method), task.reference)
            rows.append([*result.ranking(CUTOFFS)["precision_at_n"], *compute_graded_precision(task, alignment)])
        yield [TRACKS[track].removesuffix(" (macro)"), method, *np.mean(rows, axis=0)]


def compute_graded_precision(task: Task, alignment: Alignment) -> np.ndarray:
    """The paper's experts list N counterparts. Use the N nearest by Lin to the reference's counterpart."""
    ranked, indices = defaultdict(list), alignment.numbers[1]
    n = len(task.target)
    for row in sorted([*alignment.mappings, *alignment.runners_up], key=lambda row: -row.confidence):
        if indices[row.object] < n:
            ranked[row.subject].append(indices[row.object])
    counterparts = {m.subject: indices[m.object] for m in task.reference.mappings if is_class_equivalence(alignment, m)}
    names = [task.target.names[counterpart] for counterpart in counterparts.values()]
    similarities = np.asarray(ontosim.measure("lin", task.target).matrix(names, task.target.names[:n]))
    hits = np.zeros(len(CUTOFFS))
    for subject, gold in zip(counterparts, similarities, strict=True):
        for index, cutoff in enumerate(CUTOFFS):
            retrieved = gold[ranked[subject][:cutoff]]
            hits[index] += np.sum((retrieved > 0) & (retrieved >= np.partition(gold, -cutoff)[-cutoff] - 1e-9)) / cutoff
    return hits / len(counterparts)


def is_class_equivalence(alignment: Alignment, mapping) -> bool:
    sides = zip((alignment.source, alignment.target), alignment.numbers, mapping.pair, strict=True)
    return mapping.is_equivalence and all(indices.get(iri, np.inf) < len(side) for side, indices, iri in sides)


def report_feedback(data: Path) -> Iterator[list]:
    """Label the candidates of half the source entities from the reference, and score the other half."""
    before, after = [], []
    for task in load_tasks(data):
        first, random = task.match(), np.random.default_rng(0)
        reviewed = {iri for iri in sorted(first.numbers[0]) if random.random() < REVIEWED_FRACTION}
        asserted = {m.pair: m.is_equivalence for m in task.reference.mappings}
        known = [
            m._replace(predicate=EXACT, is_negated=m.pair not in asserted)
            for m in [*first.mappings, *first.runners_up]
            if m.subject in reviewed and asserted.get(m.pair, True)
        ]
        for alignment, results in ((first, before), (task.match(known=known), after)):
            sides = [
                a.with_mappings(m for m in a.mappings if m.subject not in reviewed) for a in (alignment, task.reference)
            ]
            if sides[1].mappings:
                results.append((task.track, count_outcomes(*sides)))
    yield ["F1 on the half not reviewed", *TRACKS.values()]
    yield ["without `known`", *compute_track_scores(before)[:, 2]]
    yield ["with `known`", *compute_track_scores(after)[:, 2]]


def report_broader(data: Path) -> Iterator[list]:
    """Reject a tenth of the reference. A broader match is correct if it subsumes the true counterpart."""
    yield ["Track", "Classes", "With a broader match", "Matches", "Above the true partner"]
    for task in (task for task in load_tasks(data) if task.track in ("anatomy", "largebio")):
        held_out = [m for m in task.reference.mappings if is_class_equivalence(task.reference, m)][::10]
        alignment = task.match(known=[m._replace(is_negated=True) for m in held_out], hierarchical=True)
        ancestors = {m.subject: {c.iri for c in task.target[m.object].ancestors} for m in held_out}
        rows = [m for m in alignment.mappings if m.predicate == BROAD and m.subject in ancestors]
        precision = np.mean([m.object in ancestors[m.subject] for m in rows])
        yield [TRACKS[task.track], len(ancestors), len({m.subject for m in rows}), len(rows), precision]


def report_releases(data: Path) -> Iterator[list]:
    """Give the later release another prefix, so that ids are the gold standard and xrefs stay visible."""
    source = ontosim.load(data / "go/go-2019-01.obo.gz")
    text = re.sub(r"GO:(?=\d)", "NEW:", gzip.decompress((data / "go/go-2026-06.obo.gz").read_bytes()).decode())
    nameless = re.sub(r"^(?:name|synonym): .*\n", "", text, flags=re.MULTILINE)
    yield ["Names in 2026", "Hidden", "Right", "Wrong", "Missed"]
    for title, content in (("kept", text), ("removed", nameless)):
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "go.obo").write_text(content, encoding="utf-8")
            target = ontosim.load(Path(directory, "go.obo"))
        # Concepts that were merged or obsoleted have no reliable gold mapping.
        gold = {(c.iri, target[new].iri) for c in source if (new := f"NEW{c.id[2:]}") in target.numbers}
        retained = {subject for subject, _ in gold}
        for disabled in ("", "ids", "definitions", "ids, definitions"):
            predicted = {
                m.pair for m in ontosim.match(source, target, without=disabled).mappings if m.subject in retained
            }
            yield [title, disabled or "nothing", len(predicted & gold), len(predicted - gold), len(gold - predicted)]


PARTS = {
    part.__name__.removeprefix("report_"): part
    for part in (
        report_tracks,
        report_bands,
        report_unrelated,
        report_ablation,
        report_published,
        report_feedback,
        report_broader,
        report_releases,
    )
}


def print_table(rows: Iterator[list]) -> None:
    """Print Markdown. The first row is the header."""
    for index, row in enumerate(rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |" + ("" if index else f"\n{'|---' * len(row)}|"), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    warnings.simplefilter("ignore", ontosim.OntosimWarning)
    for name in arguments.parts or PARTS:
        print_table(PARTS[name](arguments.data))
        print()


if __name__ == "__main__":
    main()
