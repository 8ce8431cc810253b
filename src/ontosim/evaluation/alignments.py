"""Evaluation of an alignment against a reference, by the OAEI's rules."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ontosim._core.validation import check_positive_int
from ontosim.errors import InputError, OptionError, check_argument_type, emit_warning, format_truncated_list
from ontosim.evaluation import metrics
from ontosim.formats.mappings.rows import parse_predicate
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.formats.source import TableInput
from ontosim.matching.alignment import Alignment, load_alignment
from ontosim.ontology.axioms import BUILT_IN, OBO_IN_OWL
from ontosim.ontology.identifiers import strip_local_namespace
from ontosim.ontology.mappings import (
    CLOSE,
    EQUIVALENCES,
    EXACT,
    NO_TERM,
    UNSURE,
    Mapping,
    apply_review,
    invert_mappings,
)
from ontosim.ontology.model import Ontology
from ontosim.table import Table

type Pair = tuple[str, str]

_BUILT_IN_NAMESPACES = (*BUILT_IN, OBO_IN_OWL, NO_TERM)
_ERROR_COLUMNS = ("subject_id", "subject_label", "object_id", "object_label", "confidence", "comment")


class AlignmentEvaluation:
    """The `precision`, `recall` and `f1` of an alignment, in which each pair counts once.

    `correct`, `wrong` and `missed` are alignments themselves.
    """

    def __init__(self, alignment: Alignment, reference: Alignment, predicate: str) -> None:
        expected = _index_by_pair(reference.mappings, predicate)
        if not expected:
            available = (
                format_truncated_list(sorted({m.predicate for m in reference.mappings if not m.is_negated})) or "none"
            )
            raise InputError(
                f"The reference has no {predicate} mapping. "
                f"Check the file, or choose among its predicates: {available}."
            )
        self._unsure = _index_by_pair(reference.mappings, UNSURE).keys() - expected.keys()
        asserted = _index_by_pair(alignment.mappings, predicate)
        predicted = {pair: mapping for pair, mapping in asserted.items() if pair not in self._unsure}
        self._candidates = alignment, predicate
        self._expected = expected
        self.ignored = len(asserted) - len(predicted)
        """The number of pairs in the alignment that the reference marks with `?`."""
        self.correct = alignment.with_mappings(predicted[pair] for pair in sorted(predicted.keys() & expected))
        self.wrong = alignment.with_mappings(predicted[pair] for pair in sorted(predicted.keys() - expected.keys()))
        self.missed = reference.with_mappings(expected[pair] for pair in sorted(expected.keys() - predicted.keys()))
        self.precision = float(metrics.precision(len(self.correct), len(predicted)))
        self.recall = float(metrics.recall(len(self.correct), len(expected)))
        self.f1 = float(metrics.f_measure(self.precision, self.recall))

    @property
    def summary(self) -> Table:
        """One row with precision, recall, F1 and the underlying counts."""
        scores = {"precision": self.precision, "recall": self.recall, "f1": self.f1}
        counts = {"correct": len(self.correct), "wrong": len(self.wrong), "missed": len(self.missed)}
        return Table({name: [value] for name, value in (scores | counts | {"ignored": self.ignored}).items()})

    @property
    def errors(self) -> Table:
        """The false positives and then the false negatives, distinguished by the column `error`."""
        kinds = ["wrong"] * len(self.wrong) + ["missed"] * len(self.missed)
        return Table({"error": kinds} | {name: self.wrong[name] + self.missed[name] for name in _ERROR_COLUMNS})

    def ranking(self, n: int | Iterable[int] = (1, 3, 5, 10)) -> Table:
        """P@N and recall at N of the candidates by confidence, as means over the reference's subjects."""
        cutoffs = [check_positive_int("n", cutoff) for cutoff in ((list(n) or [0]) if isinstance(n, Iterable) else [n])]
        scores: dict[str, dict[str, float]] = defaultdict(dict)
        alignment, predicate = self._candidates
        rows = [*alignment.mappings, *alignment.runners_up]
        # A close match is a candidate for an exact match that lacks evidence.
        candidates = (_index_by_pair(rows, CLOSE) if predicate == EXACT else {}) | _index_by_pair(rows, predicate)
        for (subject, object_), mapping in candidates.items():
            if (subject, object_) not in self._unsure:
                scores[subject][object_] = _get_confidence(mapping)
        relevant = defaultdict(list)
        for subject, object_ in sorted(self._expected):
            relevant[subject].append(object_)
        hits = np.zeros((len(relevant), len(cutoffs)))
        for row, (subject, objects) in enumerate(relevant.items()):
            # A reference object that is not a candidate has no rank, even if there are fewer than N
            # candidates.
            if indices := [index for index, object_ in enumerate(scores[subject]) if object_ in objects]:
                ranking = metrics.Ranking.from_scores(np.array(list(scores[subject].values())), np.array(indices))
                hits[row] = list(map(ranking.count_hits, cutoffs))
        sizes = np.array(list(map(len, relevant.values())))[:, None]
        return Table(
            {
                "n": cutoffs,
                "precision_at_n": metrics.precision(hits, np.array(cutoffs)).mean(axis=0),
                "recall_at_n": metrics.recall(hits, sizes).mean(axis=0),
            }
        )

    def __repr__(self) -> str:
        return repr(self.summary)


def evaluate_alignment(
    alignment: Alignment | TableInput,
    reference: Alignment | TableInput,
    source: Ontology | None = None,
    target: Ontology | None = None,
    *,
    predicate: str = EXACT,
    columns: ColumnOverrides = None,
) -> AlignmentEvaluation:
    """Score the mappings that have one predicate.

    Args:
        alignment: The alignment or mapping file to score.
        reference: The correct mappings.
        source: The ontology of the subjects. With it, a file may use labels and synonyms as well as ids.
        target: The ontology of the objects.
        predicate: "exact", "broad", "narrow" or a CURIE.
        columns: The column of each role, such as `{"source": "Old ID"}`, where the header does not settle it.

    Raises:
        InputError: A file cannot be read, or the reference has no mapping with `predicate`.

    Examples:
        >>> evaluate_alignment("example:clinic-health", "example:clinic-health").f1
        1.0
    """
    if (scored_predicate := parse_predicate(str(predicate))) is None:
        raise OptionError(f"predicate must be exact, broad, narrow or a CURIE, got {predicate!r}.")
    for ontology in (side for side in (source, target) if side is not None):
        check_argument_type("load", Ontology, ontology)
    for argument in (alignment, reference):
        if isinstance(argument, Alignment) and source is None and target is None:
            source, target = argument.source, argument.target
    with override_columns(columns):
        predicted, expected = (
            argument if isinstance(argument, Alignment) else load_alignment(argument, source, target)
            for argument in (alignment, reference)
        )
    if source is None or target is None:
        predicted, expected = (_strip_local_namespaces(side, source, target) for side in (predicted, expected))
    if predicted.mappings and expected.mappings:
        expected = _orient_reference(predicted, expected)
    expected = Alignment(expected.mappings, source, target, metadata=expected.metadata)
    scored_predicate = EXACT if scored_predicate in EQUIVALENCES else scored_predicate
    scored = EQUIVALENCES if scored_predicate == EXACT else (scored_predicate,)
    for name, side, usable in (("alignment", predicted, scored), ("reference", expected, (*scored, UNSURE))):
        if others := [m.predicate for m in side.mappings if m.predicate not in usable and not m.is_negated]:
            predicates = format_truncated_list(sorted(set(others)))
            emit_warning(f"{len(others):,} rows of the {name} are {predicates}, and are not scored.")
    return AlignmentEvaluation(predicted, expected, scored_predicate)


def _strip_local_namespaces(alignment: Alignment, source: Ontology | None, target: Ontology | None) -> Alignment:
    """Compare a table's local ids verbatim on each side that has no ontology to resolve them."""
    convert_subject, convert_object = (strip_local_namespace if side is None else str for side in (source, target))
    mappings, runners_up = (
        [m._replace(subject=convert_subject(m.subject), object=convert_object(m.object)) for m in rows]
        for rows in (alignment.mappings, alignment.runners_up)
    )
    return Alignment(mappings, source, target, runners_up=runners_up, metadata=alignment.metadata)


def _orient_reference(predicted: Alignment, reference: Alignment) -> Alignment:
    pairs = {mapping.pair for mapping in predicted.mappings}
    forward_count, inverse_count = (sum(m.pair[::step] in pairs for m in reference.mappings) for step in (1, -1))
    if inverse_count > forward_count:
        emit_warning("The reference maps the target to the source; its mappings were inverted.")
        return reference.with_mappings(invert_mappings(reference.mappings, [True] * len(reference)))
    for side, role in enumerate(("subject", "object")):
        if {pair[side] for pair in pairs}.isdisjoint(m.pair[side] for m in reference.mappings):
            emit_warning(
                f"The alignment and the reference have no {role} in common: one has "
                f"{predicted.mappings[0].pair[side]!r}, the other {reference.mappings[0].pair[side]!r}. "
                "If they use different identifiers, also pass the source and target ontologies."
            )
            break
    return reference


def _index_by_pair(mappings: Iterable[Mapping], predicate: str) -> dict[Pair, Mapping]:
    """Keep the most confident row of each pair, and skip built-in OWL and OBO entities. A literal is its own key."""
    predicates = EQUIVALENCES if predicate == EXACT else (predicate,)
    return {
        (m.subject or m.extra.get("subject_label", ""), m.object or m.extra.get("object_label", "")): m
        for m in sorted(map(apply_review, mappings), key=_get_confidence)
        if m.predicate in predicates
        and not m.is_negated
        and not (m.subject.startswith(_BUILT_IN_NAMESPACES) or m.object.startswith(_BUILT_IN_NAMESPACES))
    }


def _get_confidence(mapping: Mapping) -> float:
    return 1.0 if mapping.confidence is None else mapping.confidence
