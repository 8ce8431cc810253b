"""Similarity of concept names by their terms and term clusters."""

import numpy as np

from ontosim._core.arrays import Array, Arrays, CsrMatrix, pack_strings, unpack_strings
from ontosim._core.cache import compute_hash
from ontosim._core.validation import check_choice, check_fraction
from ontosim.engine.scorer import Formula
from ontosim.measures.registry import ExplanationText, MeasureImplementation, MeasureInputs
from ontosim.measures.service_concept.term_clusters import build_name_scorer, cluster_terms
from ontosim.ontology.identifiers import get_local_name, is_iri, is_readable, split_words
from ontosim.ontology.model import Ontology
from ontosim.text.compounds import learn_corrections, tokenize_compounds
from ontosim.text.concepts import get_text_label
from ontosim.text.normalization import Tokens


class NameSimilarity:
    """Each concept's name is one bag of co-occurring terms."""

    def __init__(self, context: MeasureInputs, confidence: float = 0.5, frequent: float = 1, keep: str = "kernel"):
        settings = check_fraction("confidence", confidence), check_fraction("frequent", frequent)
        self._context, outer_ring = context, check_choice("keep", keep, ("kernel", "ring")) == "ring"

        def prepare() -> Arrays:
            names, descriptions = _collect_names_and_descriptions(context.ontology)
            terms = tokenize_compounds(names, learn_corrections(names, descriptions))
            similarity = cluster_terms(terms, confidence, frequent=frequent, outer_ring=outer_ring).similarity
            return terms.rows.pack("terms") | similarity.pack("similarity") | {"words": pack_strings(terms.vocabulary)}

        arrays = context.ontology.prepared(f"names {compute_hash(settings, keep)}", prepare)
        self.terms = Tokens(CsrMatrix.unpack(arrays, "terms"), unpack_strings(arrays["words"]))
        self._similarity = CsrMatrix.unpack(arrays, "similarity")
        self.has_terms: Array = self.terms.rows.row_lengths > 0

    def build_measure(self, pool: str = "mean") -> MeasureImplementation:
        best_pair = check_choice("pool", pool, ("mean", "max")) == "max"
        similarity = build_name_scorer(self.terms.rows, self._similarity, best_pair=best_pair)
        scorer = Formula(lambda a, b, k: k, similarity, identity=self._context.taxonomy.component_index)
        return MeasureImplementation(scorer, self._explain)

    def _explain(self, a: int, b: int) -> ExplanationText:
        rows, vocabulary = self.terms
        name, node = self._context.format_concept, self._context.taxonomy.component_index
        details = {
            f"Terms of {name(concept)}": " ".join(vocabulary[term] for term in rows.get_row(concept)) or "none"
            for concept in (a, b)
        }
        if node[a] == node[b]:
            return ExplanationText("the same concept", details)
        if not self.has_terms[[a, b]].all():
            return ExplanationText(f"the name of {name(b if self.has_terms[a] else a)} has no terms", details)
        terms_a, terms_b = rows.get_row(a), rows.get_row(b)
        shared = np.intersect1d(terms_a, terms_b).tolist()
        cluster_pairs = [
            f"{vocabulary[x]} ~ {vocabulary[y]} {value:.2f}"
            for x in terms_a.tolist()
            for y, value in self._similarity.get_row_entries(x).items()
            if y in terms_b and not (x in shared and y in shared)
        ]
        sections = {"shared terms": [vocabulary[term] for term in shared], "in one cluster": cluster_pairs}
        summary = "; ".join(f"{title}: {', '.join(texts)}" for title, texts in sections.items() if texts)
        return ExplanationText(summary or "no term or cluster in common", details)


def get_concept_name(ontology: Ontology, index: int) -> str:
    """Prefer the IRI's local name if it is readable, since some files put a gloss in the label."""
    name = get_local_name(ontology.names[index])
    is_words = is_iri(ontology.names[index]) and is_readable(name) and not any(map(str.isdigit, name))
    return split_words(name) if is_words else get_text_label(ontology, index)


def _collect_names_and_descriptions(ontology: Ontology) -> tuple[list[str], list[str]]:
    names = [get_concept_name(ontology, index) for index in range(len(ontology))]
    labels = zip(ontology.labels, names, strict=False)
    glosses = [label for label, name in labels if len(label) > 2 * len(name)]
    return names, [*ontology.definitions[: len(ontology)], *glosses]
