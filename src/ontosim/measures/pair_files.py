"""Scoring of a file of concept pairs."""

from collections.abc import Callable

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.files import PathLike
from ontosim.errors import emit_warning
from ontosim.formats.lists import parse_concept_pairs, read_concept_table
from ontosim.formats.source import Source, read_source
from ontosim.ontology.model import Ontology
from ontosim.table import CategoricalColumn, Column, Table


def score_pair_file(path: PathLike | Source, ontology: Ontology, score_pairs: Callable[[Array, Array], Array]) -> Table:
    source = path if isinstance(path, Source) else read_source(path)
    pairs = parse_concept_pairs(read_concept_table(source, ontology), ontology)
    subjects, objects = pairs.subject_indices, pairs.object_indices
    is_resolved = (subjects >= 0) & (objects >= 0)
    scores = np.full(len(subjects), np.nan)
    scores[is_resolved] = score_pairs(subjects[is_resolved], objects[is_resolved])
    warn_unscored(~is_resolved)
    names = _build_name_columns("subject", subjects, pairs.subjects, ontology)
    names |= _build_name_columns("object", objects, pairs.objects, ontology)
    return Table({**names, "score": scores, "note": pairs.notes})


def warn_unscored(is_missing: Array) -> None:
    if count := is_missing.sum():
        emit_warning(f"{count:,} of {len(is_missing):,} pairs have no score. The note column says why.")


def _build_name_columns(side: str, indices: Array, input_names: list[str], ontology: Ontology) -> dict[str, Column]:
    """Build the id and label columns. An unresolved name is kept verbatim, with no label."""
    unresolved = np.flatnonzero(indices < 0)
    codes = indices.copy()
    codes[unresolved] = len(ontology.names) + np.arange(len(unresolved))
    return {
        f"{side}_id": CategoricalColumn([*ontology.names, *(input_names[row] for row in unresolved.tolist())], codes),
        f"{side}_label": CategoricalColumn([*ontology.labels, *[""] * len(unresolved)], codes),
    }
