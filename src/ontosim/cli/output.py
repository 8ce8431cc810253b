"""Result destinations: a file, a directory of parts, TSV on a pipe, or a formatted table on a terminal."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ontosim.cli.messages import print_message
from ontosim.cli.options.common import Command, validate_output_path
from ontosim.engine.results import Matrix
from ontosim.formats.overrides import check_overrides_applied
from ontosim.formats.writers import TABLE_FORMATS, write_matrix, write_table
from ontosim.table import Table

if TYPE_CHECKING:
    from ontosim.engine.partitioned.job import Section


class PartsOutput(NamedTuple):
    directory: Path
    scheduler: str | None

    def write(self, sections: Sequence[Section], k: int | None, min_score: float | None) -> None:
        from ontosim.engine.partitioned.runner import write_parts

        manifest = write_parts(self.directory, sections, k, min_score, self.scheduler)
        part_count_text = "1 part" if manifest.parts == 1 else f"{manifest.parts:,} parts"
        print_message(f"{self.directory} contains {manifest.pairs:,} pairs in {part_count_text}.")


def file_or_directory_options(command: Command) -> Command:
    """Add -o and --scheduler. The command receives `output` (a file) and `parts` (a directory), or None for each."""

    @wraps(command)
    def with_destination(output: str | None, scheduler: str | None, **values: Any) -> None:
        path = None if output in (None, "-") else Path(str(output)).expanduser()
        if path is not None and (str(output).endswith(("/", os.sep)) or path.is_dir()):
            from ontosim.engine.partitioned.manifest import read_manifest

            read_manifest(path)  # Reject a directory with unrelated files before any work.
            return command(**values, output=None, parts=PartsOutput(path, scheduler))
        if scheduler is not None:
            raise click.UsageError("--scheduler writes a directory of parts. Add -o DIR/, with the slash.")
        return command(**values, output=validate_output_path(output), parts=None)

    add_output = click.option(
        "-o",
        "--output",
        metavar="FILE|DIR/",
        help=f"Write to a file (.{', .'.join(TABLE_FORMATS)}, each with an optional .gz), or to a directory "
        "of Parquet parts, from which an interrupted run resumes.",
    )
    add_scheduler = click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Compute the parts on a Dask cluster that you trust; `local` starts one on this machine.",
    )
    return add_output(add_scheduler(with_destination))


def is_terminal_output(output: Path | None) -> bool:
    return output is None and sys.stdout.isatty()


def emit_table(tables: Table | Iterable[Table], output: Path | None) -> None:
    """Write a table, or stream its chunks."""
    check_overrides_applied()
    if is_terminal_output(output):
        from ontosim.cli.terminal import show_table

        show_table(tables)
    else:
        write_table(tables, output)


def emit_matrix(matrix: Matrix, output: Path | None) -> None:
    check_overrides_applied()
    if is_terminal_output(output):
        from ontosim.cli.terminal import show_matrix

        show_matrix(matrix)
    else:
        write_matrix(matrix, output)
