"""A batch of query texts, with each of their terms expanded to the similar terms of the name index."""

import re
import unicodedata
from bisect import bisect_left

import numpy as np
from rapidfuzz import distance, process

from ontosim._core.arrays import Array, CsrMatrix, sort_unique
from ontosim.grounding import parameters
from ontosim.grounding.index import NameIndex, get_initial
from ontosim.text.hashing import hash_concatenations
from ontosim.text.names import compute_spelling_similarity
from ontosim.text.neighbors import find_nearest_rows, index_trigrams
from ontosim.text.normalization import Tokens
from ontosim.text.vectors import normalize_rows

# Two or more capitals, as in "NK", "NK cells", "CTLs" and "SCA3".
_ACRONYM = re.compile(r"(?<![A-Za-z])([A-Z]{2,8})s?(?![A-Za-z])")
_LAST_CHARACTER = chr(0x10FFFF)

type TermPairs = tuple[Array, Array, Array]


class Queries:
    """With `completes_words`, every term also matches the terms that it is a prefix of, as in a search box."""

    def __init__(self, index: NameIndex, texts: list[str], *, completes_words: bool = False) -> None:
        texts = [unicodedata.normalize("NFC", text) for text in texts]
        self.index, self.texts = index, texts
        self.sequences, self.vocabulary = tokens = index.tokenize(texts)
        self.terms = CsrMatrix.from_pairs(self.sequences.row_indices, self.sequences.indices, len(texts))
        unseen_weight = 1 + np.log(1 + len(index.store))
        self.weights = np.append(index.weights, np.full(len(self.vocabulary) - len(index.weights), unseen_weight))
        self.unspaced_hashes = hash_concatenations(tokens)
        self.expansions = self._expand_terms(completes_words)
        """For each term of `vocabulary` that the texts use, the similarity of each similar term of the index."""
        self.is_acronym, self.initials_hashes = self._spell_out_acronyms()

    def _expand_terms(self, completes_words: bool) -> CsrMatrix:
        terms = sort_unique(self.terms.indices)
        known = terms[terms < len(self.index.vocabulary)]
        learned = self.index.replacements.take(known)
        learned = learned.filter_entries(learned.data >= parameters.MIN_SUBSTITUTION_CONFIDENCE)
        sources, targets, similarities = map(
            np.concatenate,
            zip(
                (known, known, np.ones(len(known))),
                (known[learned.row_indices], learned.indices, parameters.SUBSTITUTION_SIMILARITY * learned.data),
                self._find_spelling_variants(terms),
                self._find_completions(terms if completes_words else terms[len(known) :]),
                strict=True,
            ),
        )
        is_number = np.array([term.isdigit() for term in self.vocabulary], dtype=bool)
        mask = (similarities > 0) & ((sources == targets) | ~(is_number[sources] & is_number[targets]))
        return CsrMatrix.from_pairs(sources[mask], targets[mask], len(self.vocabulary), similarities[mask], np.maximum)

    def _find_spelling_variants(self, terms: Array) -> TermPairs:
        """Compare each of `terms` with the terms of the index that share the most character trigrams with it."""
        trigrams, known_count = index_trigrams(self.vocabulary), len(self.index.vocabulary)
        vectors = CsrMatrix.from_pairs(
            trigrams.row_indices, trigrams.indices, trigrams.row_count, np.ones(len(trigrams.indices))
        )
        vectors = normalize_rows(vectors)
        nearest = find_nearest_rows(
            vectors.take(terms), vectors.slice_rows(slice(0, known_count)), parameters.VARIANTS_PER_TERM
        )
        sources, targets = terms[nearest.row_indices], nearest.indices
        words = [[self.vocabulary[term] for term in side.tolist()] for side in (sources, targets)]
        # A word that the ontology never uses is probably a typing error, wherever the edit is.
        edit_similarity = process.cpdist(*words, scorer=distance.OSA.normalized_similarity, dtype=np.float64)
        is_typo = (sources >= known_count) & (edit_similarity >= parameters.MIN_TYPO_SIMILARITY)
        similarities = np.maximum(compute_spelling_similarity(*words), edit_similarity * is_typo)
        return sources, targets, np.maximum(similarities, parameters.TRIGRAM_SIMILARITY * nearest.data**2)

    def _find_completions(self, terms: Array) -> TermPairs:
        """Pair each of `terms` with the terms of the index that start with it, as "dent" with "dentist"."""
        vocabulary, pairs = self.index.vocabulary, []
        for term in terms.tolist():
            prefix = self.vocabulary[term]
            if len(prefix) >= parameters.MIN_PREFIX_LENGTH and prefix.isalpha():
                start, stop = (bisect_left(vocabulary, bound) for bound in (prefix, prefix + _LAST_CHARACTER))
                completions = range(start, stop)[: parameters.MAX_COMPLETIONS]
                pairs += [(term, other, len(prefix) / len(vocabulary[other])) for other in completions]
        sources, targets, ratios = np.array(pairs).reshape(-1, 3).T
        return sources.astype(np.int64), targets.astype(np.int64), 0.5 + 0.4 * ratios

    def _spell_out_acronyms(self) -> tuple[Array, Array]:
        """Return whether each entry of `terms` is an acronym, and the hash of each text's spelled-out initials.

        The initials of "NK cells" are "nkc", like those of "natural killer cell".
        """
        acronyms = [{word.lower() for word in _ACRONYM.findall(text)} for text in self.texts]

        def find_acronyms(rows: CsrMatrix) -> Array:
            entries = zip(rows.row_indices.tolist(), rows.indices.tolist(), strict=True)
            return np.array([self.vocabulary[term] in acronyms[row] for row, term in entries], dtype=bool)

        terms = [self.vocabulary[term] for term in self.sequences.indices.tolist()]
        is_acronym = find_acronyms(self.sequences).tolist()
        parts = [term if flag else get_initial(term) for term, flag in zip(terms, is_acronym, strict=True)]
        positions = self.sequences._replace(indices=np.arange(len(parts)))
        return find_acronyms(self.terms), hash_concatenations(Tokens(positions, parts))
