"""Tool search on Seal-Tools, compared with bm25s."""

import csv
import gzip
import json
import random
import re
import sys
from pathlib import Path

from harness import INPUT_DIRECTORY, PYTHON, Job, Workload, make_job_command, make_script_command

SEAL_TOOLS = "services/seal-tools"
REQUESTS = "seal-tools/requests.tsv"
K = 10

# bm25s imports these if they are installed, which costs one run more time than it saves. None blocks an import.
BLOCKED_PEER_MODULES = dict.fromkeys(["jax", "numba", "scipy", "tqdm"])

# A whole program for the job of `ontosim discover TOOLS --requests REQUESTS`.
PEER_SCRIPT = f"""
import csv, json, re, sys
sys.modules.update({BLOCKED_PEER_MODULES})
import bm25s, Stemmer

def tokenize(texts):
    return bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)

def describe(tool):
    inputs = tool["inputSchema"].get("properties", {{}})
    names = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", " ".join([tool["name"], *inputs]))
    return " ".join([names, tool["description"], *(schema.get("description", "") for schema in inputs.values())])

tools = json.load(open(sys.argv[1]))["tools"]
requests = list(csv.DictReader(open(sys.argv[2]), delimiter="\\t", quoting=csv.QUOTE_NONE))
index = bm25s.BM25()
index.index(tokenize(list(map(describe, tools))), show_progress=False)
hits, scores = index.retrieve(tokenize([request["text"] for request in requests]), k=10, show_progress=False)
for request, row, row_scores in zip(requests, hits.tolist(), scores.tolist()):
    for rank, (hit, score) in enumerate(zip(row, row_scores), 1):
        print(request["id"], rank, tools[hit]["name"], score, sep="\\t")
"""


def write_tool_lists() -> None:
    """Each further copy renames the tools and shuffles their schemas, so that no tool is repeated."""
    tools = json.loads(gzip.decompress((INPUT_DIRECTORY / "seal-tools/catalogue/tools.json.gz").read_bytes()))["tools"]
    rng = random.Random(0)
    copies = [
        other | {"name": f"{tool['name']}V{copy}", "description": tool["description"]}
        for copy in (2, 3)
        for tool, other in zip(tools, rng.sample(tools, len(tools)), strict=True)
    ]
    for copy_count, content in ((1, tools), (3, tools + copies)):
        (INPUT_DIRECTORY / f"tools-x{copy_count}.json").write_text(json.dumps({"tools": content}))


def tokenize_texts(texts: list[str]):
    import bm25s
    import Stemmer

    return bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)


def describe_entry(entry) -> str:
    """bm25s has no service readers, so it receives the names, descriptions and concepts of our records."""
    from ontosim.ontology.identifiers import get_local_name

    service, operation = entry
    names = [*dict.fromkeys([service.name, operation.name]), *map(get_local_name, operation.list_concepts())]
    names += [parameter.name for parameter in operation.inputs if not parameter.concepts]
    descriptions = [operation.description or service.description, *(item.description for item in operation.inputs)]
    return " ".join([re.sub("(?<=[a-z])(?=[A-Z])|_", " ", " ".join(names)), *descriptions])


def build_bm25_index(entries):
    import bm25s

    index = bm25s.BM25()
    index.index(tokenize_texts(list(map(describe_entry, entries))), show_progress=False)
    return index


def _draw_texts(seed: int) -> tuple[list[str]]:
    with Path(REQUESTS).open(encoding="utf-8") as file:
        texts = [row["text"] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]
    return (random.Random(seed).choices(texts, k=1000),)


def make_ontosim_job(mode: str) -> Job:
    import warnings

    import ontosim

    warnings.simplefilter("ignore", ontosim.OntosimWarning)
    catalogue = ontosim.ServiceCatalogue("tools-x3.json")
    if mode == "batch":
        return Job(lambda texts: catalogue.discover(text=texts, k=K), _draw_texts)
    return Job(lambda texts: [catalogue.discover(text=text, k=K) for text in texts], _draw_texts)


def make_peer_job(mode: str) -> Job:
    from ontosim.discovery.entries import list_entries
    from ontosim.formats.services.catalogue import read_catalogue

    entries = list_entries(read_catalogue("tools-x3.json").services[0])
    sys.modules.update(BLOCKED_PEER_MODULES)
    index = build_bm25_index(entries)

    def search(texts: list[str]):
        return index.retrieve(tokenize_texts(texts), k=K, show_progress=False)

    return Job(search if mode == "batch" else lambda texts: [search([text]) for text in texts], _draw_texts)


WORKLOADS = [
    *(
        Workload(
            name=f"discover-x{copy_count}-{state}",
            title=f"654 requests to {4076 * copy_count:,} tools, whole process, {state}",
            peer_name="bm25s",
            ours=[PYTHON, "-m", "ontosim", "discover", f"tools-x{copy_count}.json", "--requests", REQUESTS],
            peer=[*make_script_command(PEER_SCRIPT), f"tools-x{copy_count}.json", REQUESTS],
            target=target,
            files=[SEAL_TOOLS],
            prepare=write_tool_lists,
            empty_cache=state == "uncached",
        )
        for copy_count in (1, 3)
        for state, target in (("uncached", 1), ("cached", 2))
    ),
    *(
        Workload(
            name=f"discover-built-{mode}",
            title=f"1,000 requests to a built catalog of 12,228 tools, {title}",
            peer_name="bm25s",
            ours=make_job_command(make_ontosim_job, mode),
            peer=make_job_command(make_peer_job, mode),
            target=2,
            files=[SEAL_TOOLS],
            prepare=write_tool_lists,
        )
        for mode, title in (("batch", "in one call"), ("single", "one call each"))
    ),
]
