"""Assembly of the MCP server from loaded inputs."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from ontosim._core.files import PathLike
from ontosim.discovery.catalog import ServiceCatalogue
from ontosim.errors import OntosimError, OptionError, collect_warnings
from ontosim.grounding.grounder import Grounder
from ontosim.measures.measure import Measure
from ontosim.ontology.annotations import Annotations
from ontosim.server.schemas import Result
from ontosim.server.tools import AnnotationTools, CatalogTools, OntologyTools

_READ_ONLY = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)


def build_server(
    measure: Measure | None = None,
    annotations: Annotations | None = None,
    catalogue: ServiceCatalogue | None = None,
    *,
    embeddings: bool | PathLike = False,
) -> MCPServer:
    """Return a server with the tools that its inputs support. Its method `run` serves standard input and output.

    Args:
        measure: Enables `ground`, `similar` and `compare` on its ontology.
        annotations: Enables `rank`.
        catalogue: Enables `discover`.
        embeddings: True, or the name or directory of a sentence encoder for `ground`.

    Raises:
        OptionError: There is nothing to serve.
    """
    tools: dict[Callable[..., Result[Any]], dict[str, Any]] = {}  # Each with the arguments of a sample call.
    instructions = []
    if measure is not None:
        concepts = OntologyTools(measure, Grounder(measure.ontology, embeddings=embeddings))
        a, b = (measure.ontology.names[index] for index in (0, len(measure.ontology) // 2))
        tools[concepts.ground] = {"texts": [f"{measure.ontology[b].label}x other"[-100:]]}
        tools |= {concepts.similar: {"concept": b}, concepts.compare: {"a": a, "b": b}}
        instructions.append(f"ground, similar and compare use {measure.method}.")
    if annotations is not None:
        tools[AnnotationTools(annotations).rank] = {"concepts": list(next(iter(annotations.values()), ()))}
        instructions.append(f"rank uses {len(annotations):,} entities of {annotations.source}.")
    if catalogue is not None:
        tools[CatalogTools(catalogue).discover] = {"text": "Find data. Send it."}
        instructions.append(f"discover searches {len(catalogue):,} operations.")
    if not tools:
        raise OptionError("There is nothing to serve. Pass a measure, annotations or a catalogue.")
    server = MCPServer("ontosim", instructions=" ".join(instructions), version=version("ontosim"), log_level="WARNING")
    executor = ThreadPoolExecutor(1)  # One call at a time bounds memory, and leaves the event loop responsive.
    for tool, arguments in tools.items():
        with suppress(OntosimError), collect_warnings():  # Build the lazy indexes before the first request.
            tool(**arguments)
        server.add_tool(_wrap_tool(tool, executor), annotations=_READ_ONLY)
    return server


def _wrap_tool(tool: Callable[..., Result[Any]], executor: Executor) -> Callable[..., Awaitable[Result[Any]]]:
    """Run `tool` on `executor`. Errors become tool errors, and warnings the result's notes."""

    def run_tool(arguments: dict[str, Any]) -> Result[Any]:
        try:
            with collect_warnings() as diagnostics:
                result = tool(**arguments)
        except OntosimError as error:
            raise ToolError(str(error)) from error
        result.notes = [diagnostic.message for diagnostic in diagnostics]
        return result

    @wraps(tool)
    async def call_tool(**arguments: Any) -> Result[Any]:
        return await asyncio.wrap_future(executor.submit(run_tool, arguments))

    return call_tool
