"""The registry of known exports: tables that other programs write, with the role of each relevant column."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ontosim.ontology.identifiers import normalize_identifier


class KnownExport(NamedTuple):
    """Column names are regular expressions, matched in full against names without case, spaces and punctuation."""

    name: str
    signature: Sequence[str]
    """The column names that identify the export. All must be present."""
    roles: Mapping[str, str]
    """The column name of each role. It may match several columns of a repeatable role."""
    row_pattern: str = ""
    """For an export without a header: a pattern for the tab-joined first row. `signature` is then the header."""

    def find_columns(self, role: str, header: Sequence[str]) -> list[int]:
        pattern = self.roles.get(role)
        return [i for i, name in enumerate(header) if pattern and re.fullmatch(pattern, normalize_identifier(name))]


KNOWN_EXPORTS = (
    # Annotations.
    KnownExport(
        "BioMart",
        ("(gene|transcript|protein)stableid|genename", "gotermaccession"),
        {"entity": "genestableid", "concept": "gotermaccession", "evidence": "gotermevidencecode"},
    ),
    KnownExport("Blast2GO", ("seqname", "goids"), {"entity": "seqname", "concept": "goids", "ignore": "go|gonames"}),
    KnownExport("eggNOG-mapper", ("query(name)?", "gos"), {"entity": "query(name)?", "concept": "gos"}),
    KnownExport(
        "InterProScan",
        (
            *("protein", "md5", "length", "analysis", "signature", "description", "start", "stop", "score", "match"),
            *("date", "interpro", "interprodescription", "go", "pathways"),
        ),
        {"entity": "protein", "concept": "go", "ignore": "match"},
        r"[^\t]+\t[0-9a-fA-F]{32}\t\d+\t",
    ),
    KnownExport(
        "QuickGO",
        ("geneproductid", "goterm"),
        {"entity": "geneproductid", "entity_label": "symbol", "concept": "goterm"},
    ),
    KnownExport(
        "Trinotate", ("transcriptid", "geneontology.*"), {"entity": "transcriptid", "concept": "geneontology.*"}
    ),
    KnownExport(
        "UniProt",
        ("entry", "geneontology.*"),
        {"entity": "entry", "entity_label": "genenamesprimary", "concept": "geneontology.*", "ignore": "reviewed"},
    ),
    # Enrichment results.
    KnownExport("BiNGO", ("goid", "corrpvalue"), {"concept": "goid", "entities": "genesintestset"}),
    KnownExport("ClueGO", ("termpvalue",), {"entities": "associatedgenesfound"}),
    KnownExport("GSEA", ("name", "nes", "fdrqval"), {"concept": "name"}),
    KnownExport("HOMER", ("termid", "enrichment", "logp"), {"concept": "termid", "p_value": "enrichment"}),
    KnownExport("Metascape", ("groupid", "logp"), {"concept": "term"}),
    KnownExport("PANTHER", (r".*reflist\d*", ".*expected"), {"concept": "(?:panther)?go.*"}),
    KnownExport("STRING", ("termid", "observedgenecount"), {"entities": "matchingproteins.*labels"}),
    KnownExport("ToppGene", ("category", "id", "hitinquerylist"), {"concept": "id", "entities": "hitinquerylist"}),
    KnownExport("WebGestalt", ("geneset", "userid"), {"concept": "geneset", "entities": "userid"}),
    # Hierarchies.
    KnownExport("BioPortal", ("classid", "preferredlabel", "parents"), {"child": "classid", "parent": "parents"}),
)


def identify_export(header: Sequence[str]) -> KnownExport | None:
    """Return the first export whose signature is in `header`."""
    keys = list(map(normalize_identifier, header))
    matches = (
        export
        for export in KNOWN_EXPORTS
        if all(any(re.fullmatch(pattern, key) for key in keys) for pattern in export.signature)
    )
    return next(matches, None)


def identify_headerless_export(first_row: Sequence[str]) -> KnownExport | None:
    line = "\t".join(first_row)
    return next((export for export in KNOWN_EXPORTS if export.row_pattern and re.match(export.row_pattern, line)), None)
