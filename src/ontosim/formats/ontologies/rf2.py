"""Reader for SNOMED CT in Release Format 2 (RF2): a release directory, its zip archive, or any file of it."""

from __future__ import annotations

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ontosim._core.cache import compute_hash
from ontosim._core.spans import Texts
from ontosim.errors import InputError
from ontosim.formats.decompression import decompress
from ontosim.formats.ontologies.readers import OntologyFile
from ontosim.formats.source import Source, read_source
from ontosim.ontology.columns import EncodedPairs, add_pairs, encode_texts
from ontosim.ontology.document import Document, Kind, Link

if TYPE_CHECKING:
    from polars import DataFrame, Series

_NAMESPACE = "http://snomed.info/id/"
_IS_A = "116680003"
_FULLY_SPECIFIED_NAME, _DEFINITION = "900000000000003001", "900000000000550004"
_PREFERRED, _US_ENGLISH = "900000000000548007", "900000000000509007"
_ASSOCIATIONS = {
    "replaced_by": ["900000000000526001", "900000000000527005"],  # REPLACED BY and SAME AS.
    "consider": ["900000000000523009", "900000000000528000", "900000000000530003"],  # POSSIBLY EQUIVALENT TO and so on.
}
_COMMON_COLUMNS = "id", "effectiveTime", "active"
# The other columns that are read from each kind of table, which they also identify.
_COLUMNS = {
    "concepts": ["definitionStatusId"],
    "descriptions": ["conceptId", "languageCode", "typeId", "term"],
    "relationships": ["sourceId", "destinationId", "typeId"],
    "languages": ["refsetId", "referencedComponentId", "acceptabilityId"],
    "associations": ["refsetId", "referencedComponentId", "targetComponentId"],
}
_FILE_NAME = re.compile(
    r"(?:^|/)x?(?:sct2_(?:Concept|Description|TextDefinition|Relationship)_|der2_cRefset_(?:Language|Association))"
    r"[A-Za-z]*?(?P<type>Snapshot|Full|Delta)[^/]*?(?P<date>\d{8})?\.txt(?:\.gz)?$"
)


class Rf2Release(OntologyFile):
    """The tables of a release, and of any extensions, as one part of an ontology."""

    def __init__(self, files: list[Source]) -> None:
        super().__init__(files[0])
        paths = {file.path.resolve() for file in files if file.path}
        companions = {path.resolve() for file in files if file.path for path in _find_companions(file.path)}
        self._files = [
            *(file for file in files if not (file.path and file.path.is_dir())),
            *map(read_source, sorted(companions - paths)),
        ]

    @cached_property
    def content_hash(self) -> str:
        return compute_hash(*(item for file in self._files for item in (file.name, file.raw_bytes)))

    @cached_property
    def document(self) -> Document:
        return _build_document(_read_tables(table for file in self._files for table in _extract_tables(file)))


def _find_companions(path: Path) -> list[Path]:
    """Return the snapshot files in a directory, or the other files of the same release as a file."""
    if path.is_dir():
        candidates = (candidate for depth in range(5) for candidate in path.glob("*/" * depth + "*2_*"))
        if paths := [
            candidate
            for candidate in candidates
            if (name := _FILE_NAME.search(candidate.name)) and name["type"] == "Snapshot"
        ]:
            return paths
        raise InputError(f"{path} is a directory with no SNOMED CT RF2 snapshot in it. Name the ontology's file.")
    if not (input_name := _FILE_NAME.search(path.name)):
        return []
    directory = path.absolute().parent
    neighbors = [
        *directory.iterdir(),
        *(directory.parent.glob("Refset/*/*") if directory.name == "Terminology" else ()),
    ]
    return [
        candidate
        for candidate in neighbors
        if (name := _FILE_NAME.search(candidate.name)) and name.groups() == input_name.groups()
    ]


def _extract_tables(file: Source) -> Iterator[Source]:
    members = []
    if file.raw_bytes[:2] == b"PK":
        with suppress(zipfile.BadZipFile):  # `decompress` reports it.
            members = zipfile.ZipFile(io.BytesIO(archive := bytes(file.raw_bytes))).namelist()
    snapshots = [member for member in members if (name := _FILE_NAME.search(member)) and name["type"] == "Snapshot"]
    for member in snapshots:
        yield Source(member.rpartition("/")[2], decompress(archive, file.name, member))
    if not snapshots:
        yield Source(file.name, file.read_content())


def _read_tables(files: Iterable[Source]) -> dict[str, DataFrame]:
    """Return the latest row of each component, by kind of table."""
    import polars

    frames = defaultdict(list)
    for kind, frame in map(_read_table, files):
        frames[kind].append(frame)
    tables = {kind: polars.concat(parts) for kind, parts in frames.items()}
    for kind, table in tables.items():
        if table["id"].n_unique() < len(table):  # An empty effectiveTime marks a change that is not yet published.
            history = table.sort("effectiveTime", nulls_last=True, maintain_order=True)
            tables[kind] = history.unique("id", keep="last", maintain_order=True)
    return tables


def _read_table(file: Source) -> tuple[str, DataFrame]:
    import polars

    if (name := _FILE_NAME.search(file.name)) and name["type"] == "Delta":
        raise InputError(f"{file.name} is an RF2 delta, which holds only changes. Load the snapshot.")
    try:
        table = polars.scan_csv(bytes(file.raw_bytes), separator="\t", quote_char=None, infer_schema=False)
        header = table.collect_schema().names()
        kind = next((kind for kind, names in _COLUMNS.items() if {*_COMMON_COLUMNS, *names} <= {*header}), None)
        if kind is None:
            raise InputError(f"{file.name} is not an RF2 table of concepts, names or relationships. Load the release.")
        rows = table.select(*_COMMON_COLUMNS, *_COLUMNS[kind], is_incomplete=polars.col(header[-1]).is_null())
        frame = rows.filter(polars.col("id").str.strip_chars() != "").collect()
    except polars.exceptions.PolarsError as error:
        raise InputError(f"{file.name} is not a valid RF2 table: {str(error).splitlines()[0]:.200}") from None
    if len(incomplete := frame["is_incomplete"].arg_true()):
        raise InputError(
            f"Row {incomplete[0] + 1} of {file.name} is incomplete, so it may be truncated. Download it again."
        )
    return kind, frame


def _build_document(tables: dict[str, DataFrame]) -> Document:
    from polars import col

    document = Document()
    document.format, document.name, document.is_classified = "rf2", "http://snomed.info/sct", True
    document.version = max(str(table["effectiveTime"].max() or "") for table in tables.values())
    document.idspaces = {"": _NAMESPACE}
    active = {kind: table.filter(active="1") for kind, table in tables.items()}
    if "concepts" in tables:
        document.declared[Kind.CLASS] = tables["concepts"]["id"].to_list()
        document.declared[Kind.OBSOLETE] = tables["concepts"].filter(active="0")["id"].to_list()
    if "relationships" in active:
        for (relation,), rows in active["relationships"].group_by("typeId", maintain_order=True):
            pairs = document.parents if relation == _IS_A else document.links[relation, Link.SOME]
            pairs.extend(rows["sourceId"].to_list(), rows["destinationId"].to_list())
        document.declared[Kind.OBJECT_PROPERTY] = [relation for relation, _ in document.links]
        if "concepts" not in tables:
            document.declared[Kind.CLASS] = document.parents.values.copy()
    if "descriptions" in active:
        _add_descriptions(document, active["descriptions"], active.get("languages"))
    for field, refsets in _ASSOCIATIONS.items() if "associations" in active else ():
        rows = active["associations"].filter(col("refsetId").is_in(refsets))
        document.texts[field, ""].extend(rows["referencedComponentId"].to_list(), rows["targetComponentId"].to_list())
    return document


def _add_descriptions(document: Document, descriptions: DataFrame, languages: DataFrame | None) -> None:
    """The label is the preferred synonym, or else the fully specified name without its semantic tag."""
    from polars import col, concat, lit, when

    field = when(typeId=_DEFINITION).then(lit("definition")).when(typeId=_FULLY_SPECIFIED_NAME).then(lit("EXACT"))
    if languages is not None:
        preferred = languages.filter(acceptabilityId=_PREFERRED)
        for name, rows in (("preferred_label", preferred.filter(refsetId=_US_ENGLISH)), ("label", preferred)):
            field = field.when(col("id").is_in(rows["referencedComponentId"].implode())).then(lit(name))
    names = descriptions.filter(typeId=_FULLY_SPECIFIED_NAME).with_columns(
        col("term").str.replace(r"\s*\([^()]*\)$", ""), field=lit("other_label")
    )
    texts = concat([descriptions.with_columns(field=field.otherwise(lit("EXACT"))), names]).drop_nulls(
        ["term", "conceptId"]
    )
    for (name, language), rows in texts.group_by("field", "languageCode", maintain_order=True):
        pairs = EncodedPairs(encode_texts(_to_texts(rows["conceptId"])), _to_texts(rows["term"]))
        add_pairs(document.texts, (name, (language or "").lower()), pairs)


def _to_texts(series: Series) -> Texts:
    packed = (series.str.replace_all("\0", " ", literal=True) + "\0").str.join().item().encode()
    return Texts.from_packed(np.frombuffer(packed, dtype=np.uint8))
