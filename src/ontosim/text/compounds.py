"""The terms of compound names such as `CalcDistTwoZipsKm`, after Wang, Ding and Zhao (2006)."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, is_in, sort_unique
from ontosim.ontology.identifiers import split_camel_case
from ontosim.text.normalization import STOP_WORDS, Tokens, stem_words, tokenize_texts, tokenize_words

type Splitter = Callable[[str], list[str]]  # `split_compound`, which a caller may memoize.

# Abbreviations common in code that are not English words and have one usual expansion.
_ABBREVIATION_TEXT = """acct:account addr:address amt:amount attr:attribute avg:average calc:calculate
cfg:configuration config:configuration cnt:count cust:customer dept:department desc:description
dest:destination dist:distance img:image info:information lang:language lat:latitude lng:longitude
lon:longitude msg:message nbr:number num:number param:parameter passwd:password pct:percent pwd:password
qty:quantity src:source tel:telephone txt:text usr:user"""
ABBREVIATIONS = dict(entry.split(":") for entry in _ABBREVIATION_TEXT.split())
# Prefixes such as "has" and "is" are stop words already.
_NAME_STOP_WORDS = STOP_WORDS | {"get", "find", "one", "two", "three"}

_DIGITS = re.compile(r"\d+")
_NON_LETTERS_TO_SPACES = bytes(code if chr(code).isalpha() else ord(" ") for code in range(256))
_DOUBLED_LETTER = re.compile(r"(.)\1")
_VOWELS = frozenset("aeiouy")
_MAX_TYPO_FREQUENCY = 2
_MIN_TYPO_LENGTH = 6
_MIN_ABBREVIATION_LENGTH, _MAX_ABBREVIATION_LENGTH = 3, 5
_MAX_WORD_LENGTH = 30


def split_compound(name: str) -> list[str]:
    """Return the words of one name, without digits."""
    if not name.isascii():
        return tokenize_words(split_camel_case(_DIGITS.sub(" ", name)))
    letters = name if name.isalpha() else name.encode().translate(_NON_LETTERS_TO_SPACES).decode()
    return (letters if letters[1:].islower() else split_camel_case(letters)).lower().split()


def tokenize_compounds(names: Sequence[str], corrections: Mapping[str, str] | None = None) -> Tokens:
    """Return the sorted distinct stems of each name. `corrections` maps words to full forms."""
    rows, word_list = tokenize_texts(names, list, split_compound)
    full_forms = ABBREVIATIONS | dict(corrections or {})
    word_terms, vocabulary = tokenize_texts([full_forms.get(word, word) for word in word_list], _stem_content_words)
    return Tokens(rows.compose_rows(word_terms), vocabulary)


def learn_corrections(
    names: Sequence[str], descriptions: Sequence[str] = (), split: Splitter = split_compound
) -> dict[str, str]:
    """Infer full forms for the concatenated, misspelled and abbreviated words of a corpus.

    Without a dictionary, "car" could abbreviate "carbon". Words that occur in `descriptions` are therefore never
    corrected, and an expansion must share an adjacent word with its abbreviation.
    """
    corpus = _Corpus(list(dict.fromkeys(names)), list(dict.fromkeys(descriptions)), split)
    corrections = {}
    for word in corpus.correction_candidates:
        forms = corpus.find_splits(word) or corpus.find_respellings(word) or corpus.find_expansions(word)
        if len(set(stem_words(forms))) == 1:
            corrections[word] = max(forms, key=lambda form: (corpus.frequencies.get(form, 0), form))
    return corrections


def _stem_content_words(word_list: list[str]) -> list[str]:
    return [
        "" if word in _NAME_STOP_WORDS else stem for word, stem in zip(word_list, stem_words(word_list), strict=True)
    ]


class _Corpus:
    def __init__(self, names: list[str], descriptions: list[str], split: Splitter) -> None:
        rows, self._words = tokenize_texts([*names, *descriptions], list, split)
        word_count, row_indices = len(self._words), rows.row_indices
        self._word_indices = {word: index for index, word in enumerate(self._words)}
        self._stems = dict(zip(self._words, stem_words(self._words), strict=True))
        self.frequencies = dict(zip(self._words, np.bincount(rows.indices, minlength=word_count).tolist(), strict=True))

        description_counts = np.bincount(rows.indices[row_indices >= len(names)], minlength=word_count).tolist()
        description_stems = {
            self._stems[word] for word, frequency in zip(self._words, description_counts, strict=True) if frequency
        }
        self.correction_candidates = [
            word
            for word in self._words
            if _MIN_ABBREVIATION_LENGTH <= len(word) <= _MAX_WORD_LENGTH
            and self._stems[word] not in description_stems
            and word not in ABBREVIATIONS
            and word not in _NAME_STOP_WORDS
        ]

        is_content = np.array([word not in _NAME_STOP_WORDS for word in self._words], dtype=bool)[rows.indices]
        adjacent = np.flatnonzero((row_indices[1:] == row_indices[:-1]) & is_content[1:] & is_content[:-1])
        left, right = rows.indices[adjacent], rows.indices[adjacent + 1]
        # Each word's successors, and its predecessors offset by `word_count`.
        self._adjacent_words = CsrMatrix.from_pairs(
            np.concatenate([left, right]), np.concatenate([right, left + word_count]), word_count
        )
        self._words_by_neighbor = self._adjacent_words.transpose(2 * word_count)
        self._words_by_deletion: defaultdict[str, list[str]] = defaultdict(list)
        # A respelling has the same first two letters as its word, and at most one letter more or less.
        rare_words = [word for word in self.correction_candidates if self._is_possible_typo(word)]
        shapes = {(word[:2], len(word) + change) for word in rare_words for change in (-1, 0, 1)}
        for word, frequency in self.frequencies.items():
            if frequency > 1 and _MIN_TYPO_LENGTH <= len(word) <= _MAX_WORD_LENGTH and (word[:2], len(word)) in shapes:
                for key in _list_deletions(word):
                    self._words_by_deletion[key].append(word)

    def find_splits(self, word: str) -> list[str]:
        """Split a word such as "zipcode" in two, if the parts are also adjacent in the corpus."""
        splits = [(word[:index], word[index:]) for index in range(3, len(word) - 2)]
        return [
            f"{first} {second}"
            for first, second in splits
            if first in self._word_indices and self._word_indices.get(second, -1) in self._get_neighbors(first)
        ]

    def find_respellings(self, word: str) -> list[str]:
        """Return the more frequent words at edit distance 1."""
        if not self._is_possible_typo(word):
            return []
        candidates = set(chain.from_iterable(self._words_by_deletion.get(key, ()) for key in _list_deletions(word)))
        return [
            other
            for other in sorted(candidates)
            if self.frequencies[other] >= 2 * self.frequencies[word]
            and self._stems[other] != self._stems[word]
            # Transposed and doubled letters rarely form another word. An insertion or deletion needs a shared
            # neighbor. A substitution usually forms another word, as in trehalase and trehalose.
            and (
                sorted(word) == sorted(other)
                or _DOUBLED_LETTER.sub(r"\1", word) == _DOUBLED_LETTER.sub(r"\1", other)
                or (len(word) != len(other) and is_in(self._get_neighbors(word), self._get_neighbors(other)).any())
            )
            and (len(word) != len(other) or _is_one_edit_apart(word, other))  # Otherwise the shared key implies it.
        ]

    def find_expansions(self, word: str) -> list[str]:
        """Return the words that share a neighbor with `word` and have it as a prefix or consonant skeleton."""
        if len(word) > _MAX_ABBREVIATION_LENGTH:
            return []
        # The vocabulary is sorted, so the words with the same initial are a range of indices.
        start, stop = bisect_left(self._words, word[0]), bisect_left(self._words, chr(ord(word[0]) + 1))
        indices = self._words_by_neighbor.take(self._get_neighbors(word)).indices
        candidates = sort_unique(indices[(start <= indices) & (indices < stop)])
        pattern = word if _VOWELS.intersection(word[1:]) else ".*?".join(word)
        return [
            other
            for other in map(self._words.__getitem__, candidates.tolist())
            if len(word) + 3 <= len(other) <= _MAX_WORD_LENGTH
            and self._stems[other] != self._stems[word]
            and other[len(word) :] not in self._word_indices  # "book" is not short for "bookstore".
            and re.match(pattern, other)
        ]

    def _is_possible_typo(self, word: str) -> bool:
        return len(word) >= _MIN_TYPO_LENGTH and self.frequencies[word] <= _MAX_TYPO_FREQUENCY

    def _get_neighbors(self, word: str) -> Array:
        return self._adjacent_words.get_row(self._word_indices[word])


def _is_one_edit_apart(word: str, other: str) -> bool:
    from rapidfuzz.distance import OSA

    return OSA.distance(word, other) == 1


def _list_deletions(word: str) -> list[str]:
    """Return symmetric-delete keys. The first two letters are kept, as edits there change the meaning."""
    return [word[:index] + word[index + 1 :] for index in range(2, len(word) + 1)]
