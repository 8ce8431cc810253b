"""Every table reader, given one table in random ordinary forms, returns the clean result or raises our error."""

import csv
import gzip
import io
import random
from collections.abc import Callable
from typing import NamedTuple

import openpyxl
import pandas
import polars
import pytest

import ontosim
from ontosim.formats.inputs.enrichment import read_enrichment
from ontosim.formats.inputs.entities import read_entities, read_entity_pairs
from ontosim.formats.inputs.information import read_information_content
from ontosim.formats.inputs.judgements import read_judgements
from ontosim.formats.inputs.labels import read_labels
from ontosim.formats.inputs.partitions import read_partition
from ontosim.formats.inputs.runs import read_relevance
from ontosim.formats.inputs.texts import read_texts
from ontosim.formats.lists import parse_concept_pairs, read_concept_table, read_concepts
from ontosim.formats.services.requests import read_requests
from ontosim.formats.source import read_source

pytestmark = pytest.mark.filterwarnings("ignore::ontosim.OntosimWarning")

FORM_COUNT = 60
LABELS = ["root", "cat", "dog", "bird, wild", "Sjögren", 'pipe 12"']
IDS = ["101", "102", "103", "104", "105", "106"]  # Numeric, so that they can be written as floats.
ONTOLOGY = ontosim.load(pandas.DataFrame({"id": IDS, "label": LABELS, "parent": ["", *["101"] * 5]}), cache=False)
GENES = ontosim.Annotations.of(ONTOLOGY, {"TP53": ["102"], "BRCA1": ["103"], "EGFR": ["104"]})


class Concept(int):
    """A cell that may be written as an id, a float id or a label."""


class Id(int):
    """A cell that may be written as an id or a float id."""


ROOT, CAT, DOG, BIRD, SJOGREN, PIPE = map(Concept, range(6))


class Reader(NamedTuple):
    rows: list[tuple]
    read: Callable
    expected: object


def read_hierarchy(source):
    return {c.id: (c.label, *(parent.id for parent in c.parents)) for c in ontosim.load(source, cache=False)}


def read_pairs(source):
    pairs = parse_concept_pairs(read_concept_table(read_source(source), ONTOLOGY), ONTOLOGY)
    return list(zip(pairs.subject_indices.tolist(), pairs.object_indices.tolist(), strict=True))


def read_relevant_pairs(source):
    queries, relevant = read_judgements(source, ONTOLOGY)
    return list(zip(queries[relevant.row_indices].tolist(), relevant.indices.tolist(), strict=True))


def read_scores(source):
    labels = read_labels(source, ONTOLOGY)
    return dict(zip(labels.concepts.tolist(), labels.values.tolist(), strict=True))


def read_terms(source):
    terms = read_enrichment(source, ONTOLOGY)
    return list(zip(terms.concepts.tolist(), terms.p_values[:, 0].tolist(), strict=True))


def read_mappings(source):
    table = ontosim.load_alignment(source, ONTOLOGY, ONTOLOGY)
    return list(zip(table["subject_id"], table["object_id"], strict=True))


def read_service_judgements(source):
    rows = read_relevance(source)
    return list(zip(rows.queries, rows.answers["service"], rows.values["grade"], strict=True))


READERS = {
    "hierarchy": Reader(
        [("id", "name", "parent"), (Id(0), "root", ""), (Id(3), "bird, wild", ROOT), (Id(4), "Sjögren", BIRD)],
        read_hierarchy,
        {"101": ("root",), "104": ("bird, wild", "101"), "105": ("Sjögren", "104")},
    ),
    "concepts": Reader(
        [("concept",), (BIRD,), (CAT,), (PIPE,), (SJOGREN,)],
        lambda source: read_concepts(source, ONTOLOGY).tolist(),
        [3, 1, 5, 4],
    ),
    "pairs": Reader(
        [("subject", "object"), (CAT, BIRD), (PIPE, DOG), (DOG, CAT)], read_pairs, [(1, 3), (5, 2), (2, 1)]
    ),
    "relevance": Reader(
        [("query", "target", "related"), (CAT, DOG, "yes"), (CAT, PIPE, "no"), (BIRD, CAT, "yes")],
        read_relevant_pairs,
        [(1, 2), (3, 1)],
    ),
    "ratings": Reader(
        [("word1", "word2", "rating"), (CAT, DOG, 3.5), (CAT, PIPE, 0.25), (BIRD, CAT, 2.0)],
        lambda source: [array.tolist() for array in read_judgements(source, ONTOLOGY)],
        [[1, 1, 3], [2, 5, 1], [0, 1, 2, 3], [3.5, 0.25, 2.0]],
    ),
    "labels": Reader(
        [("concept", "score"), (CAT, 0.5), (BIRD, -1.5), (DOG, 2.0)], read_scores, {1: 0.5, 2: 2, 3: -1.5}
    ),
    "information": Reader(
        [("concept", "ic"), (ROOT, 0.0), (CAT, 1.5), (BIRD, 2.25)],
        lambda source: read_information_content(source, ONTOLOGY).values.tolist(),
        [0, 1.5, 0, 2.25, 0, 0],
    ),
    "partition": Reader(
        [("concept", "cluster"), ("X:1", "a, b"), ("X:2", "c"), ("X:3", "c")],
        read_partition,
        {"X:1": "a, b", "X:2": "c", "X:3": "c"},
    ),
    "annotations": Reader(
        [("patient", "term", "status"), ("#1", CAT, "present"), ("#1", DOG, "absent"), ("Zoë", BIRD, "present")],
        lambda source: dict(ontosim.load_annotations(source, ONTOLOGY)),
        {"#1": ("102",), "Zoë": ("104",)},
    ),
    "entities": Reader(
        [("gene",), ("EGFR",), ("TP53",)],
        lambda source: list(read_entities(read_source(source), GENES)),
        ["EGFR", "TP53"],
    ),
    "entity pairs": Reader(
        [("gene1", "gene2"), ("EGFR", "TP53"), ("BRCA1", "EGFR")],
        lambda source: read_entity_pairs(read_source(source), GENES),
        (["EGFR", "BRCA1"], ["TP53", "EGFR"]),
    ),
    "enrichment": Reader(
        [("ID", "p.adjust"), (CAT, 0.01), (BIRD, 1e-08), (DOG, 0.5)], read_terms, [(1, 0.01), (3, 1e-8), (2, 0.5)]
    ),
    "mappings": Reader(
        [("source", "target"), (CAT, BIRD), (PIPE, DOG)], read_mappings, [("102", "104"), ("106", "103")]
    ),
    "requests": Reader(
        [("id", "text"), ("q1", "Hello, book an eye test"), ("q2", "Find a café")],
        lambda source: [(r.id, r.description) for r in read_requests(source).services],
        [("q1", "Hello, book an eye test"), ("q2", "Find a café")],
    ),
    "texts": Reader(
        [("id", "text"), ("t1", "bird, wild"), ("t2", 'pipe 12"')],
        lambda source: read_texts(source)[:2],
        (["t1", "t2"], ["bird, wild", 'pipe 12"']),
    ),
    "service judgements": Reader(
        [("query_id", "service_id", "grade"), ("q1", "a, b", 2.0), ("q2", "c", 0.5)],
        read_service_judgements,
        [("q1", "a, b", 2), ("q2", "c", 0.5)],
    ),
}


def vary_cells(rows, rng):
    """Return the table with other names for its concepts, extra columns, and another column order."""
    columns = [list(column) for column in zip(*rows, strict=True)]
    for column in columns:
        id_names = [IDS, [id_ + ".0" for id_ in IDS]]
        names = {Id: rng.choice(id_names), Concept: rng.choice([*id_names, LABELS])}
        column[1:] = [names[type(cell)][cell] if type(cell) in names else cell for cell in column[1:]]
        column[0] = rng.choice([str, str.upper, str.title])(column[0])
    row_numbers = range(1, len(rows))
    extras = {
        "notes": [rng.choice(["", "see: a, b; c", 'a "quote"', "two\nlines"]) for _ in row_numbers],
        "pmid": [30000000 + 7 * number for number in row_numbers],
        "date": [f"2026-01-0{number}" for number in row_numbers],
        "curator": ["Anna Smith" for _ in row_numbers],
    }
    columns += [[name, *extras[name]] for name in rng.sample(sorted(extras), rng.choice([0, 0, 1, 2]))]
    rng.shuffle(columns)
    if rng.random() < 0.2:
        columns.insert(0, ["", *row_numbers])
    return [list(row) for row in zip(*columns, strict=True)]


def write_form(rows, rng, path):
    """Return the table as a data frame, or write it to `path` as a workbook, Parquet or delimited text."""
    container = rng.choice(["pandas", "polars", "parquet", "workbook", *["text"] * 8])
    if container == "pandas":
        return pandas.DataFrame(rows[1:], columns=rows[0])
    if container in ("polars", "parquet"):
        frame = polars.DataFrame(rows[1:], schema=[name or "index" for name in rows[0]], orient="row")
        return frame if container == "polars" else frame.write_parquet(path) or path
    rows = [*rng.choice([[], [], [["Table S1"], []], [["# exported in 2026"]]]), *rows, *[[]] * rng.randrange(3)]
    if container == "workbook":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
        return path
    delimiter, text = rng.choice("\t,;"), io.StringIO()
    if delimiter == ";":
        rows = [[str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row] for row in rows]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"])).writerows(rows)
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    path.write_bytes(gzip.compress(content) if rng.random() < 0.1 else content)
    return path


@pytest.mark.parametrize("name", READERS)
def test_ordinary_forms_give_the_clean_result_or_our_error(name, tmp_path):
    reader, errors = READERS[name], []
    for seed in range(FORM_COUNT):
        rng = random.Random(f"{name} {seed}")
        rows = vary_cells(reader.rows, rng)
        source = write_form(rows, rng, tmp_path / "table")
        try:
            assert reader.read(source) == reader.expected, (seed, rows)
        except ontosim.OntosimError as error:
            errors.append(f"{seed}: {error}")
    assert len(errors) <= FORM_COUNT // 20, "\n".join(errors)
