"""The reader for GA4GH phenopackets in JSON or YAML, versions 1 and 2, including families and cohorts."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ontosim.errors import InputError, emit_warning, format_truncated_list
from ontosim.formats.annotations.rows import AnnotationRows
from ontosim.formats.documents import as_dict, as_list, parse_document
from ontosim.formats.source import Source, decode_text, read_source
from ontosim.table import CategoricalColumn

search_phenopacket_key = re.compile(
    r"""(^[\s-]*|[{,]\s*)["']?(phenotypic_?features|meta_?data|proband|members)["']?\s*:""",
    re.MULTILINE | re.IGNORECASE,
).search

_CONTAINER_KEYS = ("proband", "relatives", "members", "phenopacket")
_FEATURE_KEYS = ("phenotypicFeatures", "phenotypic_features")
_ONSET_KEYS = ("onset", "ageOfOnset", "age_of_onset", "classOfOnset", "class_of_onset")
_match_file_name = re.compile(r".*\.(json|ya?ml|phenopacket)(\.(gz|bz2|xz))?$", re.IGNORECASE).match
_BOOLEANS = {True: True, "true": True, False: False, "false": False, None: False}


class _Packet(NamedTuple):
    file_name: str
    features: list[tuple[str, bool]]  # The term, and whether it is excluded.
    sex: str
    onset: str
    hpo_versions: list[str]


def read_phenopacket_directory(directory: Path) -> list[Source]:
    """Read the JSON and YAML files under `directory` recursively. Each is named by its relative path."""
    paths = {path.relative_to(directory).as_posix(): path for path in directory.rglob("*") if path.is_file()}
    names = sorted(name for name in paths if "/." not in f"/{name}")
    if not (selected := list(filter(_match_file_name, names))):
        raise InputError(f"Cannot read {directory}: the directory has no .json or .yaml phenopackets. Check the path.")
    if skipped := sorted(set(names).difference(selected)):
        emit_warning(
            f"Skipped files in {directory.name} that are not .json or .yaml: {format_truncated_list(skipped)}."
        )
    return [read_source(paths[name])._replace(name=name) for name in selected]


def read_phenopackets(files: Sequence[Source]) -> AnnotationRows:
    """Read every packet of `files`. A file without one is skipped, unless no file has any."""
    packets: dict[str, _Packet] = {}
    for file in files:
        for name, packet in _read_packets(file):
            if name in packets:
                raise InputError(
                    f"Phenopackets in {packets[name].file_name} and {file.name} have the same id {name!r}. "
                    "Ids must be unique."
                )
            packets[name] = packet
    used_files = {packet.file_name for packet in packets.values()}
    skipped = format_truncated_list([file.name for file in files if file.name not in used_files])
    if not packets:
        raise InputError(f"{skipped} is JSON or YAML, but not a phenopacket, family or cohort.")
    if skipped:
        emit_warning(f"Skipped files that are not a phenopacket, family or cohort: {skipped}.")
    rows = [
        (name, *feature, packet.sex, packet.onset) for name, packet in packets.items() for feature in packet.features
    ]
    if not rows:
        raise InputError(f"No phenopacket has a phenotypic feature: {format_truncated_list(list(packets))}.")
    entities, terms, negations, sexes, onsets = zip(*rows, strict=True)
    versions = sorted({version for packet in packets.values() for version in packet.hpo_versions})
    return AnnotationRows(
        "phenopacket",
        CategoricalColumn.from_cells(entities),
        CategoricalColumn.from_cells(terms),
        lambda row: packets[entities[row]].file_name,
        version=f"for release {format_truncated_list(versions)}" if versions else "",
        is_negated=np.array(negations),
        declared_entities=list(packets),
        details={"sex": CategoricalColumn.from_cells(sexes), "onset": CategoricalColumn.from_cells(onsets)},
    )


def _read_packets(file: Source) -> list[tuple[str, _Packet]]:
    text = decode_text(file.read_content(), file.name)
    try:
        document = parse_document(text)
    except InputError as error:
        raise InputError(f"{file.name} is not valid JSON or YAML. {error}") from error
    try:
        return [
            (
                _format_id(node.get("id") or node.get("subject", {}).get("id") or file.name),
                _parse_packet(node, file.name),
            )
            for node in _iter_packet_nodes(document, len(text))
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{file.name} is not a valid phenopacket. Each phenotypic feature needs a `type` with an "
            "`id`, and `excluded` is true or false."
        ) from error


def _iter_packet_nodes(document: Any, max_node_count: int) -> Iterator[dict[str, Any]]:
    """Yield the packets in document order. YAML aliases could otherwise repeat a member exponentially often."""
    stack = [document]
    while stack:
        node = stack.pop()
        children = as_list(node) or [node[key] for key in _CONTAINER_KEYS if key in as_dict(node)]
        if (max_node_count := max_node_count - len(children)) < 0:
            raise InputError("YAML aliases repeat the members of a phenopacket file. Write each packet once.")
        stack += reversed(children)
        if not children and any(key in as_dict(node) for key in (*_FEATURE_KEYS, "subject", "metaData", "meta_data")):
            yield node


def _format_id(value: object) -> str:
    return f"{value:.0f}" if isinstance(value, float) else str(value)


def _parse_packet(node: dict[str, Any], file_name: str) -> _Packet:
    features = [feature for key in _FEATURE_KEYS for feature in node.get(key) or ()]
    observed = [feature for feature in features if not _is_excluded(feature)]
    onsets = [_get_onset(disease) for disease in as_list(node.get("diseases")) if not _is_excluded(disease)]
    # The earliest onset of the features is that of the disease only if every feature has one.
    if not any(onsets) and all(map(_get_onset, observed)):
        onsets = list(map(_get_onset, observed))
    resources = (node.get("metaData") or node.get("meta_data") or {}).get("resources") or ()
    return _Packet(
        file_name,
        [(feature["type"]["id"].strip(), _is_excluded(feature)) for feature in features],
        str(as_dict(node.get("subject")).get("sex") or ""),
        "|".join(filter(None, onsets)),
        [str(item["version"]) for item in resources if item.get("id") == "hp" and item.get("version")],
    )


def _is_excluded(item: dict[str, Any]) -> bool:
    return _BOOLEANS[item.get("excluded")] or _BOOLEANS[item.get("negated")]


def _get_onset(item: dict[str, Any]) -> str:
    """Return the onset of a disease or feature as an ISO 8601 age or a concept id, or "" if it has none."""
    value: Any = next((item[key] for key in _ONSET_KEYS if key in item), "")
    for key in ("ageRange", "age_range", "start", "age", "iso8601duration", "ontologyClass", "ontology_class", "id"):
        value = as_dict(value).get(key, value)
    if as_dict(value).keys() & {"gestationalAge", "gestational_age"}:
        return "antenatal"
    return value if isinstance(value, str) else ""
