"""Accuracy of service discovery beside bm25s and a plain sentence encoder: `discovery.py DATA [OPTION...]`.

DATA holds services/owls-tc4, sawsdl-tc3, ontology, restbench, toole, seal-tools and livemcpbench. Unjudged answers
are not relevant, and a metric is its mean over all orders of ties. It needs bm25s.
"""

import argparse
import csv
import gzip
import json
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from workloads.discovery import build_bm25_index, describe_entry, tokenize_texts

import ontosim
from ontosim import Table
from ontosim.discovery.entries import list_entries
from ontosim.discovery.requests import parse_requests
from ontosim.discovery.weights import DiscoveryWeights
from ontosim.formats.services.catalogue import read_catalogue
from ontosim.ontology.services import Service

FOLD_COUNT = 6
MAX_RANK = 1100  # This ranks all of every catalog except that of Seal-Tools.
METRICS = ("map", "ndcg", "ndcg_at_5", "recall_at_5")


class Task(NamedTuple):
    catalogue: Path
    requests: list[Service]
    judgements: Table | Path
    ontologies: Path | None = None


def make_text_task(catalogue: Path, answers: list[tuple[str, list[str]]]) -> Task:
    """Drop answers that are not in the catalog."""
    known = {operation.id for operation in read_catalogue(catalogue).services[0].operations}
    pairs = [(str(position), answer.strip()) for position, (_, gold) in enumerate(answers, 1) for answer in gold]
    queries, gold = zip(*(pair for pair in pairs if pair[1] in known), strict=True)
    judgements = Table({"query_id": queries, "operation_id": gold})
    return Task(catalogue, parse_requests([text for text, _ in answers]), judgements)


def iter_collections(data: Path) -> Iterator[tuple[str, list[Task]]]:
    for name in ("OWLS-TC4", "SAWSDL-TC3"):
        directory = data / name.lower()
        requests = parse_requests(directory / "queries")
        yield name, [Task(directory / "services", requests, directory / "qrels.tsv", data / "ontology")]

    def read_answers(file: str, key: str) -> list[tuple[str, list[str]]]:
        return [(record["query"], record[key]) for record in json.loads((data / file).read_bytes())]

    apis = [
        make_text_task(
            data / f"restbench/specs/{api}_oas.json", read_answers(f"restbench/datasets/{api}.json", "solution")
        )
        for api in ("tmdb", "spotify")
    ]
    yield "RestBench", apis
    tools = data / "toole/plugin_des.json"
    with gzip.open(data / "toole/all_clean_data.csv.gz", "rt", encoding="utf-8", newline="") as file:
        single = [(text, [tool]) for text, tool in list(csv.reader(file))[1:]]
    yield "ToolE, one tool", [make_text_task(tools, single[::10])]
    yield "ToolE, one tool, held out", [make_text_task(tools, single[3::10])]
    yield ("ToolE, two tools", [make_text_task(tools, read_answers("toole/multi_tool_query_golden.json", "tool"))])
    for name in ("Seal-Tools", "LiveMCPBench"):
        directory = data / name.lower()
        requests = parse_requests(directory / "requests.tsv")
        yield name, [Task(directory / "catalogue", requests, directory / "judgements.tsv")]


def run_baseline(task: Task, score_texts: Callable[[list, list[str]], np.ndarray]) -> Table:
    entries = [
        entry for service in ontosim.ServiceCatalogue(task.catalogue).services for entry in list_entries(service)
    ]
    texts = [describe_entry(list_entries(request)[0]) for request in task.requests]
    rows = [
        (request.id, entries[column].service.id, entries[column].operation.id, scores[column])
        for request, scores in zip(task.requests, score_texts(entries, texts), strict=True)
        for column in np.argsort(-scores, kind="stable")[:MAX_RANK]
    ]
    return Table(dict(zip(("query_id", "service_id", "operation_id", "score"), zip(*rows, strict=True), strict=True)))


def score_by_bm25(entries: list, texts: list[str]) -> np.ndarray:
    index, (rows, vocabulary) = build_bm25_index(entries), tokenize_texts(texts)
    terms = {column: term for term, column in vocabulary.items()}
    return np.array([index.get_scores([terms[column] for column in row] or [""]) for row in rows])


def score_by_encoder(entries: list, texts: list[str]) -> np.ndarray:
    from ontosim.text.embeddings import Encoder

    encoder = Encoder()
    return encoder.encode(texts) @ encoder.encode(list(map(describe_entry, entries))).T


def cross_validate(tasks: dict[str, list[Task]], metric: str, grid: list[dict]) -> None:
    """Choose one setting for all collections on some requests, and score it on the others."""
    scores = {name: np.hstack([score_grid(task, metric, grid) for task in group]) for name, group in tasks.items()}
    folds = {name: np.arange(values.shape[1]) % FOLD_COUNT for name, values in scores.items()}
    selected = [
        np.argmax(sum(values[:, folds[name] != fold].mean(axis=1) for name, values in scores.items()))
        for fold in range(FOLD_COUNT)
    ]
    print(f"\n{metric} in {FOLD_COUNT} folds, with {' and '.join(grid[0])} chosen on the other folds:")
    for name, values in scores.items():
        held_out = np.hstack([values[setting, folds[name] == fold] for fold, setting in enumerate(selected)])
        print(f"- {name}: {held_out.mean():.3f}")


def score_grid(task: Task, metric: str, grid: list[dict]) -> np.ndarray:
    catalogue, rows = ontosim.ServiceCatalogue(task.catalogue, ontologies=task.ontologies), []
    for setting in grid:
        catalogue._index.weights = catalogue._index.texts.weights = DiscoveryWeights(**setting)
        run = catalogue.discover(task.requests, MAX_RANK if metric == "map" else 20)
        rows.append(ontosim.evaluate_discovery(run, task.judgements, per_query=True)[metric])
    return np.array(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embeddings", action="store_true", help="add rows with the sentence encoder")
    parser.add_argument("--measure", help="add a row with this measure for concepts")
    parser.add_argument("--cross-validate", action="store_true", help="also search a grid of weights")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ontosim.OntosimWarning)

    def make_runner(**options: object):
        return lambda task: ontosim.discover(
            task.catalogue, task.requests, MAX_RANK, ontologies=task.ontologies, **options
        )

    print("| Collection | Requests | Method | MAP | nDCG | nDCG@5 | Recall@5 |\n" + "|---" * 7 + "|")
    tasks_by_name = dict(iter_collections(arguments.data / "services"))
    for name, tasks in tasks_by_name.items():
        methods = {"bm25s": partial(run_baseline, score_texts=score_by_bm25), "ontosim": make_runner()}
        if tasks[0].ontologies:
            methods["no ontologies"] = lambda task: ontosim.discover(task.catalogue, task.requests, MAX_RANK)
        if arguments.embeddings:
            methods["MiniLM"] = partial(run_baseline, score_texts=score_by_encoder)
            methods["`--embeddings`"] = make_runner(embeddings=True)
        if arguments.measure and tasks[0].ontologies:
            methods[f"`-m {arguments.measure}`"] = make_runner(measure=arguments.measure)
        for method, run in methods.items():
            parts = (ontosim.evaluate_discovery(run(task), task.judgements, per_query=True) for task in tasks)
            table = Table.joined(parts)
            cells = " | ".join(f"{table[metric].mean():.3f}" for metric in METRICS)
            print(f"| {name} | {len(table):,} | {method} | {cells} |", flush=True)
    if arguments.cross_validate:
        examples = {name: tasks_by_name.pop(name) for name in ("OWLS-TC4", "SAWSDL-TC3")}
        grid = [{"text": t, "geometric_mean": g} for t in (0.1, 0.2, 0.35, 0.5, 0.7) for g in (0, 0.25, 0.5, 0.75, 1)]
        cross_validate(examples, "map", grid)
        grid = [{"clauses": share, "clause_damping": d} for share in (0, 0.3, 0.55, 0.8) for d in (0.01, 0.05, 0.2)]
        cross_validate(tasks_by_name, "recall_at_5", grid)


if __name__ == "__main__":
    main()
