"""An offline report of a ranking, for one patient or a cohort."""

from itertools import groupby
from operator import itemgetter
from typing import Any

from ontosim import __version__
from ontosim.errors import OptionError
from ontosim.plots.pages import render_page
from ontosim.ranking.ranker import Ranking
from ontosim.table import format_cell

_HIT_TEXTS = ("entity_id", "entity_label", "disease_id", "next_findings")
_FINDING_TEXTS = ("concept_id", "concept_label", "finding", "evidence", "relation", "match_label", "shared_label")


def rank_page(ranking: Ranking) -> str:
    """Return the text of the report, for `save_page`.

    Args:
        ranking: The result of `rank(..., explain=True)`.

    Raises:
        OptionError: `ranking` has no row per finding.
    """
    if not isinstance(ranking, Ranking) or "finding" not in ranking.columns:
        raise OptionError("rank_page requires the result of `ontosim.rank(..., explain=True)`.")
    # A cohort repeats the same few texts, so each is stored once.
    text_indices: dict[str, int] = {}

    def encode_row(row: dict[str, Any], texts: tuple[str, ...], *numbers: str) -> list[Any]:
        indices = [text_indices.setdefault(row.get(name, ""), len(text_indices)) for name in texts]
        return [*indices, *(round(row[name], 5) if row[name] == row[name] else None for name in numbers)]

    def encode_hit(rows: list[dict[str, Any]]) -> list[Any]:
        findings = [encode_row(row, _FINDING_TEXTS, "concept_score", "frequency") for row in rows]
        return [*encode_row(rows[0], _HIT_TEXTS, "rank", "score", "p_value"), findings]

    queries = [
        {
            "id": format_cell(query),
            "hits": [encode_hit(list(rows)) for _, rows in groupby(hits, itemgetter("entity_id"))],
        }
        for query, hits in groupby(ranking, itemgetter("query_id"))
    ]
    sources = {**ranking.releases, "Program": f"ontosim {__version__}", "Method": ranking.method}
    data = {
        "queries": queries,
        "texts": list(map(format_cell, text_indices)),
        "sources": [[name, format_cell(text)] for name, text in sources.items()],
    }
    return render_page("rank", "Ranking report", data)
