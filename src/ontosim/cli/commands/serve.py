"""`ontosim serve`: an MCP server on standard input and output."""

import gc
from importlib.util import find_spec

import click

import ontosim
from ontosim._core.jit import compile_on_first_call
from ontosim.cli.messages import print_message, print_provenance
from ontosim.cli.options.common import INPUT_FILE, encoder_option, limit_threads, no_cache_option, threads_option
from ontosim.errors import OptionError

_GC_THRESHOLD = 2000  # Python's default. The commands raise it, which would let each call's garbage accumulate.


@click.command("serve")
@click.option(
    "--ontology",
    type=INPUT_FILE,
    multiple=True,
    metavar="FILE",
    help="Enables ground, similar and compare. Repeatable.",
)
@click.option("--annotations", type=INPUT_FILE, metavar="FILE", help="Enables rank, and gives the information content.")
@click.option("--catalogue", type=INPUT_FILE, multiple=True, metavar="PATH", help="Enables discover. Repeatable.")
@click.option("-m", "--measure", metavar="NAME", help="The measure of similar and compare, or a tuned file.")
@click.option("--relations", metavar="NAMES", help="The edges of the taxonomy, such as is_a,part_of.")
@click.option("--embeddings", is_flag=True, help="Add a sentence encoder to ground and discover.")
@encoder_option
@no_cache_option
@threads_option
def command(
    ontology: tuple[str, ...],
    annotations: str | None,
    catalogue: tuple[str, ...],
    measure: str | None,
    relations: str | None,
    embeddings: bool,
    encoder: str | None,
    no_cache: bool,
    threads: int | None,
) -> None:
    """Serve ontologies and tool catalogues to agents over MCP, on standard input and output.

    An MCP client starts this command. It needs the extra ontosim[mcp].

    \b
      ontosim serve --ontology hp.obo --annotations phenotype.hpoa
      ontosim serve --catalogue tools/
    """
    if not ontology and (annotations or measure or relations or not catalogue):
        raise click.UsageError(
            "Give --ontology FILE." if catalogue else "Give --ontology FILE, --catalogue PATH or both."
        )
    if "-" in (*ontology, annotations, *catalogue):
        raise click.UsageError("Standard input carries the protocol, so - cannot be an input. Give a file.")
    if not find_spec("mcp"):
        raise OptionError(
            "serve needs the extra ontosim[mcp]. In ontosim's source directory, run pip install '.[mcp]'."
        )
    from ontosim.measures.registry import DEFAULT_MEASURE
    from ontosim.server.app import build_server

    limit_threads(threads)
    compile_on_first_call()
    model, similarity, entities, services = encoder or embeddings, None, None, None
    if ontology:
        loaded = ontosim.load(list(ontology), relations=relations, cache=not no_cache)
        entities = None if annotations is None else ontosim.load_annotations(annotations, loaded)
        similarity = ontosim.measure(measure or DEFAULT_MEASURE, loaded, entities)
    if catalogue:
        services = ontosim.ServiceCatalogue(catalogue, embeddings=model, cache=not no_cache)
    server = build_server(similarity, entities, services, embeddings=model)
    print_provenance(str(server.instructions))
    print_message("Serving MCP on standard input and output.")
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    server.run("stdio")
