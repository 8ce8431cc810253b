"""Inputs and readers for the tests of partitioned output."""

import json
import random
from pathlib import Path

import polars

from ontosim.engine.partitioned.job import PartitionSizes

# Splits a small ontology into many blocks, each with several parts of several steps.
SMALL_SIZES = PartitionSizes(min_block_cells=2000, max_block_cells=2000, step_pairs=300, part_pairs=500)


def generate_obo(term_count, seed=0, aspects=1, cycles=0):
    generator = random.Random(seed)
    parents = [
        set(generator.choices(range(i % aspects, i, aspects), k=2)) if i >= aspects else set()
        for i in range(term_count)
    ]
    for child in generator.sample(range(term_count // 2, term_count), cycles):
        parents[max(parents[child])].add(child)
    stanzas = (
        f"[Term]\nid: T:{i:04}\nname: term {i} of kind {i % 7}\nnamespace: aspect_{'xyz'[i % aspects]}\n"
        + "".join(f"is_a: T:{parent:04}\n" for parent in sorted(parents[i]))
        for i in range(term_count)
    )
    return "format-version: 1.2\n\n" + "\n".join(stanzas)


def read_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


def list_part_files(directory):
    return sorted(Path(directory).glob("part-0*.parquet"))


def read_parts(directory):
    return polars.read_parquet(f"{directory}/part-0*.parquet")


def read_manifest_json(directory):
    return json.loads(Path(directory, "_manifest.json").read_text())
