"""The summary of a clustering, as `ontosim cluster` and `ontosim enrich` print it."""

from collections.abc import Collection
from pathlib import Path

from ontosim.cli.output import emit_table, is_terminal_output
from ontosim.table import Table

_THEME_COLUMNS = (
    "cluster",
    "cluster_name",
    "size",
    "p_value",
    "p_adjusted",
    "entity_count",
    "conditions",
    "influential",
)
_ENTITY_COLUMNS = ("cluster", "size", "representative_label", "shared_concepts")


def emit_summary(summary: Table, output: Path | None, hidden: Collection[str] = ()) -> None:
    """Write `summary`. A terminal gets only the columns that fit it, without those in `hidden`."""
    if is_terminal_output(output) and "cluster_name" in summary.columns:
        names = _ENTITY_COLUMNS if "shared_concepts" in summary.columns else _THEME_COLUMNS
        summary = Table(
            {name: summary.stored(name) for name in names if name in summary.columns and name not in hidden}
        )
    emit_table(summary, output)
