"""The reason for a hit: the matched name, and how it differs from the text."""

import re

from ontosim.grounding.index import NAME_FIELDS
from ontosim.grounding.parameters import MIN_VARIANT_SIMILARITY
from ontosim.grounding.queries import Queries
from ontosim.grounding.search import Hit
from ontosim.text.names import normalize_terms
from ontosim.text.normalization import tokenize_words

_LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")


class Explainer:
    def __init__(self, queries: Queries) -> None:
        self._queries = queries
        self._terms_by_part: dict[str, str] = {}
        self._index_words(" ".join(queries.texts))  # One large call is much faster than one per text.

    def explain_hit(self, query: int, hit: Hit) -> str:
        """Return a reason such as `like the label 'Renal cyst'; kidney ~ renal; only in the text: large`."""
        queries, names = self._queries, self._queries.index.names
        text = names.texts[hit.name_index]
        name = f"the {NAME_FIELDS[names.fields[hit.name_index]]} '{text}'"
        if hit.is_equal:
            return f"equals {name}"
        if hit.is_acronym:
            return f"abbreviates {name}"
        name_terms = dict.fromkeys(queries.index.sequences.get_row(hit.name_index).tolist())
        words = self._index_words(f"{text} {queries.texts[query]}")

        def get_word(term: int) -> str:
            return words.get(queries.vocabulary[term], queries.vocabulary[term])

        variants, text_only, matched = [], [], set()
        for term in dict.fromkeys(queries.sequences.get_row(query).tolist()):
            similarities = {term: 1.0} if term in name_terms else queries.expansions.get_row_entries(term)
            similarity, other = max((similarities.get(other, 0), other) for other in name_terms)
            if similarity < MIN_VARIANT_SIMILARITY:
                text_only.append(get_word(term))
                continue
            matched.add(other)
            if other != term:
                variants.append(f"{get_word(term)} ~ {get_word(other)}")
        name_only = [get_word(term) for term in name_terms if term not in matched]
        parts = (
            f"like {name}",
            ", ".join(variants),
            text_only and f"only in the text: {' '.join(dict.fromkeys(text_only))}",
            name_only and f"only in the name: {' '.join(dict.fromkeys(name_only))}",
            hit.is_conflict and "they disagree in a sign, a number, a direction or an opposite",
            hit.is_reordered and "the words are combined differently",
            hit.cosine and f"embedding cosine {hit.cosine:.2f}",
        )
        return "; ".join(str(part) for part in parts if part)

    def _index_words(self, text: str) -> dict[str, str]:
        """Return the words of `text` by their normalized terms. A word such as "cd4" has two."""
        words = {part: word for word in tokenize_words(text) for part in _LETTERS_OR_DIGITS.findall(word)}
        if new_parts := [part for part in words if part not in self._terms_by_part]:
            self._terms_by_part.update(zip(new_parts, normalize_terms(new_parts), strict=True))
        return {self._terms_by_part[part]: word for part, word in words.items()}
