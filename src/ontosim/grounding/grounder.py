"""`ground` and `Grounder`: the best concepts for each of many texts."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import batched
from typing import Any, NamedTuple, cast

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.validation import check_positive_int, check_scalar_arguments
from ontosim.errors import OptionError, check_argument_type
from ontosim.formats.cells import format_value
from ontosim.formats.frames import is_frame
from ontosim.formats.inputs.texts import Texts, read_texts
from ontosim.formats.overrides import ColumnOverrides, override_columns
from ontosim.formats.source import TableInput, is_table_path
from ontosim.grounding import parameters
from ontosim.grounding.embeddings import NameEmbeddings
from ontosim.grounding.explanation import Explainer
from ontosim.grounding.index import READABLE_ID, load_name_index
from ontosim.grounding.known import KnownInput, KnownTexts
from ontosim.grounding.queries import Queries
from ontosim.grounding.result import Grounding
from ontosim.grounding.search import rank_concepts
from ontosim.ontology.identifiers import normalize_text
from ontosim.ontology.model import Name, Ontology
from ontosim.table import Column, parse_numeric_cells, rename_input_column
from ontosim.text.embeddings import Encoder

type TextInput = Texts | TableInput | Mapping[Any, str] | Iterable[str]

MAX_TEXT_LENGTH = 2000

_ID_PATTERN = re.compile(r"\w:\w|\w_\d|://")


class _Match(NamedTuple):
    concept_index: int
    score: float
    reason: str
    needs_review: bool = True


def ground(
    texts: TextInput,
    ontology: Ontology,
    k: int = 1,
    *,
    under: Name | Iterable[Name] | None = None,
    subset: str | None = None,
    known: KnownInput | None = None,
    embeddings: bool | str | os.PathLike[str] = False,
    columns: ColumnOverrides = None,
) -> Grounding:
    """Map free text, such as a column of messy labels, to the concepts of an ontology.

    Args:
        texts: One text, several, a mapping from ids to texts, a data frame, or the path of a list or table.
        ontology: The result of `load`.
        k: The number of concepts per text.
        under: Only concepts at or below these.
        subset: Only concepts in this OBO subset.
        known: Earlier decisions: a path, a table, or (text, concept) pairs.
        embeddings: Whether to compare meanings too, with a sentence encoder, or the name or directory of one.
        columns: The column of each role (`text`, `id`, `concept`), where the header does not settle it.

    Raises:
        OptionError: If an argument is invalid, or a text has over 2,000 characters.
        InputError: If a table cannot be read.

    Examples:
        >>> import ontosim
        >>> health = ontosim.load("example:health")
        >>> ontosim.ground(["pediatric dentists", "physiotherapst"], health)["concept_label"]
        ['Paediatric dentist', 'Physiotherapist']
    """
    with override_columns(columns):
        return Grounder(ontology, known=known, embeddings=embeddings).ground(texts, k, under=under, subset=subset)


class Grounder:
    """An ontology's names, indexed once for many calls. The arguments are those of `ground`."""

    @check_scalar_arguments
    def __init__(
        self, ontology: Ontology, *, known: KnownInput | None = None, embeddings: bool | str | os.PathLike[str] = False
    ) -> None:
        check_argument_type("load", Ontology, ontology)
        self.ontology = ontology
        self._known = KnownTexts(known, ontology)
        self._index = load_name_index(ontology, known_names := self._known.list_names())
        self._embeddings = None
        self._method = "grounding by labels and synonyms"
        if known_names:
            self._method += f", with {len(known_names):,} known texts"
        if embeddings:
            encoder = Encoder(embeddings, ontology.uses_cache)
            self._embeddings = NameEmbeddings(encoder, self._index.names.texts)
            self._method += f", with embeddings of {encoder.model}"

    def ground(
        self, texts: TextInput, k: int = 1, *, under: Name | Iterable[Name] | None = None, subset: str | None = None
    ) -> Grounding:
        """Return the `k` best concepts of each text. A text's rows do not depend on the other texts."""
        k, inputs = check_positive_int("k", k), _load_texts(texts, self.ontology)
        is_allowed = np.zeros(len(self.ontology), dtype=bool)
        is_allowed[self.ontology.select(under=under, subset=subset)] = True
        matches: dict[str, list[_Match]] = {}
        for batch in batched(dict.fromkeys(inputs.texts), parameters.TEXT_BATCH_SIZE, strict=False):
            matches.update(zip(batch, self._find_matches(list(batch), k, is_allowed), strict=True))
        scope = "" if is_allowed.all() else f"{is_allowed.sum():,} selected concepts of "
        method = f"{self._method}; {scope}{self.ontology.title}"
        return Grounding(self._build_columns(inputs, matches), self.ontology, method)

    def _find_matches(self, texts: list[str], k: int, is_allowed: Array) -> Iterator[list[_Match]]:
        queries, names = Queries(self._index, texts), np.flatnonzero(is_allowed[self._index.names.concepts])
        explainer = Explainer(queries)
        # One more concept gives the margin, and each rejected one needs a substitute.
        count = k + 1 + max(map(len, self._known.rejected.values()), default=0)
        for query, hits in enumerate(rank_concepts(queries, names, count, self._embeddings)):
            decided = [match for match in self._find_decided_matches(texts[query]) if is_allowed[match.concept_index]]
            excluded = {match.concept_index for match in decided}
            excluded |= self._known.rejected.get(normalize_text(texts[query]), set())
            hits = [hit for hit in hits if hit.concept_index not in excluded]
            matches = [_Match(hit.concept_index, hit.score, explainer.explain_hit(query, hit)) for hit in hits[:k]]
            if hits and not decided and hits[0].score >= parameters.MIN_CONFIDENT_SCORE:
                if len(hits) > 1 and hits[0].score - hits[1].score < parameters.MIN_CONFIDENT_MARGIN:
                    runner_up = self.ontology.labels[hits[1].concept_index]
                    matches[0] = matches[0]._replace(reason=f"{matches[0].reason}; '{runner_up}' fits as well")
                else:
                    # A related, broad or narrow synonym does not claim to mean the concept.
                    is_inexact = bool(self._index.names.fields[hits[0].name_index] > READABLE_ID)
                    matches[0] = matches[0]._replace(needs_review=hits[0].needs_review or is_inexact)
            missing = _Match(-1, 0.0, "no name is like it" if texts[query] else "the text is empty")
            yield [*decided, *matches][:k] or [missing]

    def _find_decided_matches(self, text: str) -> list[_Match]:
        """Return the concepts that the user accepted for `text`, or the one whose id it is."""
        if counts := self._known.accepted.get(normalize_text(text)):
            total = counts.total()
            return [
                _Match(concept, 1.0, "a known text", needs_review=False)
                if count == total
                else _Match(concept, 1.0, f"a known text, in {count} of its {total} decisions", 2 * count <= total)
                for concept, count in counts.most_common()
            ]
        if text in self.ontology.numbers or _ID_PATTERN.search(text):
            resolution = self.ontology.resolver.resolve(text)
            if resolution.concept_index is not None and resolution.status not in ("label", "synonym"):
                return [_Match(resolution.concept_index, 1.0, resolution.reason or "is its id", needs_review=False)]
        return []

    def _build_columns(self, inputs: Texts, matches: dict[str, list[_Match]]) -> dict[str, Column]:
        rows = [row for row, text in enumerate(inputs.texts) for _ in matches[text]]
        selected = [match for text in inputs.texts for match in matches[text]]
        ids, labels = self.ontology.names, self.ontology.labels
        columns: dict[str, Column] = {
            "query_id": [inputs.ids[row] for row in rows],
            "text": [inputs.texts[row] for row in rows],
            "rank": np.array([rank + 1 for text in inputs.texts for rank in range(len(matches[text]))], dtype=np.int64),
            "concept_id": [ids[match.concept_index] if match.concept_index >= 0 else "" for match in selected],
            "concept_label": [labels[match.concept_index] if match.concept_index >= 0 else "" for match in selected],
            "score": np.array([match.score for match in selected], dtype=np.float64),
            "reason": [match.reason for match in selected],
            "needs_review": np.array([match.needs_review for match in selected], dtype=bool),
        }
        for input_name, cells in inputs.other_columns:
            name = rename_input_column(input_name, set(map(str.casefold, columns)).__contains__)
            columns[name] = parse_numeric_cells([cells[row] for row in rows])
        return columns


def _load_texts(texts: TextInput, ontology: Ontology) -> Texts:
    if isinstance(texts, Texts):
        inputs = texts
    elif is_table_path(texts) or is_frame(texts):
        inputs = read_texts(cast(TableInput, texts), ontology.resolver.is_known_name)
    elif isinstance(texts, Iterable):
        items = (
            texts.items() if isinstance(texts, Mapping) else enumerate([texts] if isinstance(texts, str) else texts, 1)
        )
        pairs = [(str(key), format_value(text)) for key, text in items]
        inputs = Texts([key for key, _ in pairs], [text for _, text in pairs], [])
    else:
        raise OptionError(f"texts must be a text, several texts, a table or a path, got {texts!r:.60}.")
    for query_id, text in zip(inputs.ids, inputs.texts, strict=True):
        if len(text) > MAX_TEXT_LENGTH:
            raise OptionError(
                f"Text {query_id} has {len(text):,} characters, and the limit is {MAX_TEXT_LENGTH:,}. "
                "Give one term or phrase per text."
            )
    return inputs
