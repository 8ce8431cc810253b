"""Tokenization of service texts into stems."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

from ontosim.discovery.tfidf import Documents
from ontosim.text.chunks import list_chunks, split_chunks
from ontosim.text.compounds import ABBREVIATIONS, Splitter, learn_corrections, split_compound
from ontosim.text.normalization import STOP_WORDS, stem_word

# Function words of questions. They are rare in descriptions, so they would get a high IDF.
_QUERY_STOP_TEXT = """about am but could did do does give he her here him his how i if just me mine my need our please
provide shall she should so some tell there want we what whom whose why will would you your"""
_STOP_WORDS = STOP_WORDS.union(_QUERY_STOP_TEXT.split())
# Digits are dropped, except in codes such as S3, mp3 and 3D.
_ALPHANUMERIC_CODE = re.compile(r"(?<![a-z\d])(?:[a-z]{1,2}\d+|\d[a-z])(?![a-z\d])")
_MIN_COMPOUND_PART_LENGTH = 3
_TOKEN_CACHE_SIZE, _MAX_CACHED_TOKEN_LENGTH = 1 << 16, 64


def learn_expansions(names: Sequence[str], descriptions: Sequence[str], split: Splitter) -> dict[str, str]:
    """Map the abbreviated, misspelled and concatenated words of a catalog to their full forms.

    If a name contains `ZipCode`, then "zipcode" is "zip code" in every text and request.
    """
    pairs = set(chain.from_iterable(map(pairwise, map(split, names))))
    parts = {word for word in set(chain.from_iterable(pairs)) if len(word) >= _MIN_COMPOUND_PART_LENGTH} - STOP_WORDS
    splits = {phrase.replace(" ", ""): phrase for phrase in sorted(map(" ".join, filter(parts.issuperset, pairs)))}
    return splits | ABBREVIATIONS | learn_corrections(names, descriptions, split)


class Tokenizer(dict[str, list[str]]):
    """Splits texts into stems. As a dictionary, it memoizes the terms of each token."""

    def __init__(self, expansions: dict[str, str], split: Splitter = split_compound) -> None:
        self._expansions, self._split = expansions, split

    def __missing__(self, token: str) -> list[str]:
        if (words := self._split(token)) != [token]:
            terms = [term for word in words for term in self[word]]
            terms += () if token.isalpha() else _ALPHANUMERIC_CODE.findall(token.lower())
        else:
            singular = self._expansions.get(token.removesuffix("s"), "")
            parts = self._expansions.get(token, singular if " " in singular else token).split()
            terms = [stem_word(part) for part in parts if part not in _STOP_WORDS]
        if len(self) >= _TOKEN_CACHE_SIZE:
            self.clear()
        if len(token) <= _MAX_CACHED_TOKEN_LENGTH:
            self[token] = terms
        return terms

    def tokenize(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self.__getitem__, list_chunks(text))))

    def tokenize_documents(self, documents: Sequence[Sequence[tuple[float, str]]]) -> Documents:
        """Tokenize documents that consist of (weight, text) fields."""
        weights, texts = zip(*chain.from_iterable(documents), strict=True) if any(documents) else ((), ())
        field_chunks, chunks = split_chunks(texts)
        return Documents(list(map(len, documents)), weights, field_chunks, list(map(self.__getitem__, chunks)))

    def find_surface_forms(self, terms: Iterable[str], text: str) -> list[str]:
        """Map each term to the first word of `text` that produces it."""
        surface_forms = {term: word for word in reversed(split_compound(text)) for term in self[word]}
        return [surface_forms.get(term, term) for term in terms]
