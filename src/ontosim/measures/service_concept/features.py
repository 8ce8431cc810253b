"""Shared information: the Tversky ratio of two concepts' feature sets."""

from collections.abc import Sequence

import numpy as np

from ontosim._core.arrays import Arrays, CsrMatrix, pack_strings, unpack_strings
from ontosim._core.validation import check_fraction
from ontosim.engine.overlap import Overlap, Reduction
from ontosim.engine.scorer import Formula
from ontosim.errors import format_truncated_list
from ontosim.measures.ancestors import build_tversky_formula
from ontosim.measures.pseudo_concepts.model import resolve_excluded_relations
from ontosim.measures.pseudo_concepts.properties import Properties
from ontosim.measures.pseudo_concepts.stated import collect_asserted_statements
from ontosim.measures.pseudo_concepts.symbols import Symbols
from ontosim.measures.registry import ExplanationText, MeasureImplementation, MeasureInputs
from ontosim.ontology.document import Kind, Link
from ontosim.ontology.model import Ontology

_MAX_LISTED_FEATURES = 15


def build_feature_measure(
    context: MeasureInputs, gamma: float = 0.5, delta: float = 0.5, exclude: Sequence[str] = ()
) -> MeasureImplementation:
    check_fraction("gamma", gamma)
    check_fraction("delta", delta)
    ontology, taxonomy = context.ontology, context.taxonomy
    excluded = resolve_excluded_relations(ontology, exclude)
    arrays = ontology.prepared(f"features {excluded}", lambda: _build_features(ontology, excluded))
    features, names, count = CsrMatrix.unpack(arrays, "features"), unpack_strings(arrays["others"]), len(ontology)
    total = features.row_lengths.astype(np.float64)

    def format_features(indices: set[int]) -> str:
        texts = [context.format_concept(i) if i < count else names[i - count] for i in sorted(indices)]
        return format_truncated_list(texts, "; ", _MAX_LISTED_FEATURES) or "none"

    def explain(a: int, b: int) -> ExplanationText:
        if taxonomy.component_index[a] == taxonomy.component_index[b]:
            return ExplanationText("the same concept", {})
        features_a, features_b = set(features.get_row(a).tolist()), set(features.get_row(b).tolist())
        shared = features_a & features_b
        details = {
            "Shared features": format_features(shared),
            f"Features of {context.format_concept(a)} alone": format_features(features_a - shared),
            f"Features of {context.format_concept(b)} alone": format_features(features_b - shared),
        }
        return ExplanationText(f"{len(shared):g} in common, of {total[a]:g} and {total[b]:g} features", details)

    ratio = build_tversky_formula(total, gamma, delta)
    common = Overlap(Reduction.SUM, features.with_data(np.full(len(features.indices), 0.5)))
    scorer = Formula(ratio, common, identity=taxonomy.component_index, groups=context.aspects)
    return MeasureImplementation(scorer, explain)


def _build_features(ontology: Ontology, excluded: list[int]) -> Arrays:
    """Feature indices are the concept indices, followed by instances and properties, named in `others`."""
    taxonomy, concept_count = ontology.taxonomy, len(ontology)
    children = taxonomy.component_parents.transpose(concept_count).take(taxonomy.component_index)
    classes = [nodes.compose_rows(taxonomy.members) for nodes in (taxonomy.ancestors, children)]
    instances, instance_names = _collect_instances(ontology)
    properties, property_names = _collect_properties(ontology, excluded)
    parts = [*classes, instances, properties]
    offsets = [0, 0, concept_count, concept_count + len(instance_names)]
    row_indices = np.concatenate([part.row_indices for part in parts])
    indices = np.concatenate([part.indices + offset for part, offset in zip(parts, offsets, strict=True)])
    feature_names = pack_strings([*instance_names, *property_names])
    return CsrMatrix.from_pairs(row_indices, indices, concept_count).pack("features") | {"others": feature_names}


def _collect_instances(ontology: Ontology) -> tuple[CsrMatrix, list[str]]:
    types, node = ontology.facts("type"), ontology.taxonomy.component_index
    classes = np.array([ontology.numbers.get(name, -1) for name in types.texts], dtype=np.int64)
    is_live = (classes >= 0) & (ontology.kinds[types.entity_indices] & Kind.OBSOLETE.value == 0)
    individuals, columns = np.unique(types.entity_indices[is_live], return_inverse=True)
    rows = CsrMatrix.from_pairs(node[classes[is_live]], columns, len(ontology)).take(node)
    return rows, [f"instance {ontology.labels[index]}" for index in individuals.tolist()]


def _collect_properties(ontology: Ontology, excluded: list[int]) -> tuple[CsrMatrix, list[str]]:
    """Collect the properties whose domain is a concept or a superclass, or that restrict one."""
    symbols = Symbols(ontology)
    associations = ontology.links[1, ontology.links[3] == Link.RELATED].tolist()
    properties = Properties(ontology, symbols, {*excluded, *associations})
    statements = collect_asserted_statements(ontology, symbols, properties)
    statements = statements.select(statements.heads != symbols.empty_phrase)
    relations, columns = np.unique(statements.map_heads(lambda head: symbols.split_head(head)[0]), return_inverse=True)
    subclasses = ontology.subclass_taxonomy
    direct = CsrMatrix.from_pairs(subclasses.component_index[statements.concepts], columns, len(ontology))
    names = [f"property {symbols.get_text(relation)}" for relation in relations.tolist()]
    return subclasses.ancestors.compose_rows(direct), names
