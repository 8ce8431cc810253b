"""The real server process, driven by the MCP SDK's client."""

import asyncio
import json
import os
import sys
from pathlib import Path

import psutil
import pytest
from mcp import Client, StdioServerParameters

import ontosim

ALL_INPUTS = "--ontology example:health --annotations example:health-providers --catalogue example:services"
SCHEMA = {"type": "object", "properties": {"path": {"type": "string", "maxLength": 80}}, "required": ["path"]}
VALID_CALLS = [
    ("ground", {"texts": ["dentists"]}),
    ("similar", {"concept": "Dentist", "k": 3}),
    ("compare", {"a": "Dentist", "b": "Orthodontist"}),
    ("rank", {"concepts": ["Orthodontist"], "k": 2}),
    ("discover", {"text": "book an eye test", "k": 1}),
]
INVALID_CALLS = [
    ("ground", {"texts": []}, "texts"),
    ("ground", {"texts": ["x"] * 101}, "texts"),
    ("ground", {"texts": ["dentist"], "under": "Xyzzy"}, "Xyzzy"),
    ("similar", {"concept": "Dentst"}, "Dentist"),
    ("similar", {"concept": "Dentist", "k": 0}, "greater than"),
    ("similar", {"concept": "Dentist", "k": 10**9}, "less than"),
    ("compare", {"a": "Dentist"}, "required"),
    ("rank", {"concepts": 5}, "list"),
    ("discover", {"text": " "}, "words"),
    ("discover", {"text": "x" * 10_001}, "at most"),
    ("discover", {"text": "x", "min_score": 2}, "min_score"),
    ("convert", {}, "Unknown tool"),
]


@pytest.fixture
def run_session(tmp_path):
    """Start the server in `tmp_path`, and run an async function of the connected client."""

    def run_session(arguments, use_client):
        environment = os.environ | {"ONTOSIM_CACHE_DIR": str(tmp_path / "cache")}
        command = ["-m", "ontosim", "serve", *arguments.split()]
        parameters = StdioServerParameters(command=sys.executable, args=command, env=environment, cwd=tmp_path)

        async def connect():
            async with Client(parameters) as client:
                return await use_client(client)

        return asyncio.run(connect())

    return run_session


async def call_tool(client, name, arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content
    return result.structured_content["results"]


@pytest.mark.filterwarnings("ignore:The cut")
def test_every_tool_survives_invalid_and_concurrent_calls(run_session):
    async def use_client(client):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == [name for name, _ in VALID_CALLS]
        assert all(tool.output_schema and tool.annotations.read_only_hint for tool in tools)
        for name, arguments, message in INVALID_CALLS:
            result = await client.call_tool(name, arguments)
            assert result.is_error and message in result.content[0].text, (name, result.content)
        return await asyncio.gather(*(call_tool(client, *call) for call in VALID_CALLS * 10))

    results = run_session(ALL_INPUTS + " -m path", use_client)
    assert results == results[:5] * 10
    (grounded,), neighbors, (pair,), ranked, (hit,) = results[:5]
    health = ontosim.load("example:health")
    providers = ontosim.load_annotations("example:health-providers", health)
    assert grounded["concept_id"] == health["Dentist"].id
    assert [row["object_id"] for row in neighbors] == ontosim.measure("path", health).similar("Dentist", 3)["object_id"]
    assert (pair["measure"], pair["score"]) == ("path", 1 / (1 + 3))
    assert [row["entity_id"] for row in ranked] == ontosim.rank(["Orthodontist"], providers, 2)["entity_id"]
    assert hit["service_id"] == "eye-test.owls" and hit["input_schema"]["properties"]


def test_text_is_never_a_path(run_session, tmp_path):
    tools = [{"name": "lint", "description": "Check package.json", "inputSchema": SCHEMA}, {"name": "send_mail"}]
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    for name in ("package.json", "dentist.csv"):
        (tmp_path / name).write_text('["send mail"]')

    async def use_client(client):
        assert "rank" not in [tool.name for tool in (await client.list_tools()).tools]
        (hit,) = await call_tool(client, "discover", {"text": "package.json"})
        assert (hit["operation_id"], hit["description"], hit["input_schema"]) == ("lint", "Check package.json", SCHEMA)
        (grounded,) = await call_tool(client, "ground", {"texts": ["dentist.csv"]})
        assert grounded["text"] == "dentist.csv"
        unmatched = (await client.call_tool("discover", {"text": "xyzzy"})).structured_content
        assert unmatched["results"] == [] and "no word" in unmatched["notes"][0]

    run_session("--catalogue tools.json --ontology example:health", use_client)


def test_10000_calls_grow_neither_memory_nor_the_cache(run_session, tmp_path):
    labels = [concept.id for concept in ontosim.load("example:health")]

    def make_call(number):
        """Every call has new arguments. Most are searches, as an agent's are."""
        a, b, word = labels[number % len(labels)], labels[number // 7 % len(labels)], f"x{number}y"
        return {
            0: ("ground", {"texts": [f"dentist {word}"]}),
            1: ("similar", {"concept": a, "k": 1 + number % 9}),
            2: ("compare", {"a": a, "b": b}),
            3: ("rank", {"concepts": [a, b], "k": 1}),
        }.get(number % 20, ("discover", {"text": f"book {word}. Then find a dentist", "k": 1}))

    async def use_client(client):
        (server,) = (child for child in psutil.Process().children() if "serve" in child.cmdline())
        snapshots = []
        for numbers in (range(1_000), range(1_000, 11_000)):
            for start in numbers[::20]:
                await asyncio.gather(*(call_tool(client, *make_call(start + i)) for i in range(20)))
            files = {path: path.stat().st_size for path in Path(tmp_path, "cache").rglob("*")}
            snapshots.append((server.memory_info().rss, files))
        return snapshots

    (warm_bytes, warm_files), (final_bytes, final_files) = run_session(ALL_INPUTS, use_client)
    assert final_files == warm_files
    assert final_bytes - warm_bytes < 10 << 20
