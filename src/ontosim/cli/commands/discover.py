"""`ontosim discover`: rank a catalog's operations against a request."""

from itertools import groupby
from pathlib import Path

import click

from ontosim.cli.messages import print_provenance
from ontosim.cli.options.common import (
    INPUT_FILE,
    create_output_option,
    create_top_k_option,
    encoder_option,
    limit_threads,
    no_cache_option,
    threads_option,
)
from ontosim.cli.output import emit_table, is_terminal_output
from ontosim.table import Table


@click.command("discover")
@click.argument("catalogue", type=INPUT_FILE)
@click.argument("words", nargs=-1, metavar="[TEXT]")
@click.option("--request", type=INPUT_FILE, metavar="FILE", help="An example service.")
@click.option(
    "--requests",
    type=INPUT_FILE,
    metavar="PATH",
    help="Many requests: a directory of service files, or a table of id and text.",
)
@create_top_k_option("Number of results for each request. Default: 10.")
@click.option(
    "--by",
    type=click.Choice(["operation", "service"]),
    help="What to rank. Default: operations, but services for an example with several operations.",
)
@click.option("--explain", is_flag=True, help="Show which parameter matched which, and why.")
@click.option("--details", is_flag=True, help="Add each hit's description and input schema.")
@click.option("--duplicates", is_flag=True, help="List the near-duplicate operations of the catalogue.")
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    metavar="S",
    help="Omit hits below S. Default: 0, or 0.7 with --duplicates.",
)
@click.option(
    "--ontologies",
    type=INPUT_FILE,
    multiple=True,
    metavar="PATH",
    help="A directory or file with the ontologies that the services reference. Repeatable.",
)
@click.option("-m", "--measure", metavar="NAME", help="Compare parameters' concepts with this measure.")
@click.option("--embeddings", is_flag=True, help="Also compare texts with a sentence encoder.")
@encoder_option
@no_cache_option
@threads_option
@create_output_option()
def command(
    catalogue: str,
    words: tuple[str, ...],
    request: str | None,
    requests: str | None,
    top_k: int | None,
    by: str | None,
    explain: bool,
    details: bool,
    duplicates: bool,
    min_score: float | None,
    ontologies: tuple[str, ...],
    measure: str | None,
    embeddings: bool,
    encoder: str | None,
    no_cache: bool,
    threads: int | None,
    output: Path | None,
) -> None:
    """Find the operations that match a text query or an example service.

    CATALOGUE is a file or a directory of OWL-S, WSDL, OpenAPI or tool lists.

    \b
      ontosim discover example:services "book an eye test"
      ontosim discover services/ --request request.wsdl --ontologies ontologies/ --explain
      ontosim discover example:services --duplicates
    """
    from ontosim.discovery.catalog import DEFAULT_DUPLICATE_THRESHOLD, ServiceCatalogue
    from ontosim.discovery.requests import parse_requests

    if sum([bool(words), request is not None, requests is not None, duplicates]) != 1:
        raise click.UsageError("Give one of TEXT, --request FILE, --requests PATH and --duplicates.")
    if duplicates and (top_k or by or details):
        raise click.UsageError("-k, --by and --details apply to requests. Limit --duplicates with --min-score.")
    limit_threads(threads)
    if (path := request if requests is None else requests) is not None:
        from ontosim.formats.services.requests import read_requests

        parsed_requests = parse_requests(read_requests(path))
    else:
        parsed_requests = parse_requests(" ".join(words) if words else ())
    service_catalog = ServiceCatalogue(
        catalogue,
        ontologies=ontologies,
        requests=parsed_requests,
        embeddings=encoder or embeddings,
        measure=measure,
        cache=not no_cache,
    )
    print_provenance(service_catalog.method)
    if duplicates:
        table = service_catalog.duplicates(
            DEFAULT_DUPLICATE_THRESHOLD if min_score is None else min_score, explain=explain
        )
    else:
        table = service_catalog.discover(
            parsed_requests, top_k or 10, min_score=min_score, by=by, explain=explain, details=details
        )
    if is_terminal_output(output):
        if len(parsed_requests) == 1:
            table = table.without_columns(["query_id"])
        if explain and len(table):
            table = _nest_explanations(table.without_columns(["description", "input_schema"]))
    emit_table(table, output)


def _nest_explanations(table: Table) -> Table:
    """Indent explanation rows under their hit, so that the table fits a terminal."""
    hit_column_count = table.columns.index("score") + 1
    lines = []
    for (*ids, score), rows in groupby(table.rows(), lambda row: row[:hit_column_count]):
        lines.append((" ".join(map(str, ids)), score, ""))
        for part, requested, offered, similarity, reason in (row[hit_column_count:] for row in rows):
            names = " ~ ".join(filter(None, [requested, offered]))
            lines.append((f"    {part}: {names}", similarity, reason))
    return Table(dict(zip(("match", "score", "reason"), zip(*lines, strict=True), strict=True)))
