"""Tokenization and term normalization. Each distinct whitespace-delimited chunk is processed once."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, compute_indptr, lookup_indices
from ontosim.engine.parallel import build_csr_parallel
from ontosim.ontology.identifiers import split_camel_case
from ontosim.text.chunks import split_chunks

# English stop words. "Not", "non" and "without" are excluded because they change the meaning.
_STOP_TEXT = """a also an and any are as at be been being by can for from had has have in into is it its may
of on or s such than that the their them these they this those to was were when where which who with"""
STOP_WORDS = frozenset(_STOP_TEXT.split())

# Chinese and Japanese have no spaces, so each character is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]+")
_MAX_SERIAL_CHUNKS = 1 << 18  # These are expanded in less time than a thread pool takes to start.


class Tokens(NamedTuple):
    """Each text's terms, in order and with repeats, as indices into the sorted vocabulary."""

    rows: CsrMatrix
    vocabulary: list[str]


def tokenize_words(text: str) -> list[str]:
    """Return case-folded words without accents. `ZipCode`, `zip_code` and `zip code` are equivalent."""
    if text.isascii():
        if text.isalnum() and (text.islower() or (text.istitle() and text[1:].islower())):
            return [text.lower()]
    else:
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return _WORD.findall(split_camel_case(text, is_prose=True).casefold())


def stem_word(word: str) -> str:
    """Return the Snowball English stem, also of a stop word."""
    stem: str = _create_stemmer().stemWord(word)
    return stem


def stem_words(vocabulary: list[str]) -> list[str]:
    """Return Snowball English stems, with "" for a stop word."""
    stemmed: list[str] = _create_stemmer().stemWords(vocabulary)
    return ["" if word in STOP_WORDS else stem for word, stem in zip(vocabulary, stemmed, strict=True)]


@cache
def _create_stemmer() -> Any:
    from Stemmer import Stemmer

    return Stemmer("english", 0)


def tokenize_texts(
    texts: Sequence[str] | Array,
    to_terms: Callable[[list[str]], list[str]] = stem_words,
    split_chunk: Callable[[str], list[str]] = tokenize_words,
) -> Tokens:
    """Tokenize `texts`. `to_terms` maps a list of words to their terms, with "" for a word to drop."""
    chunk_rows, chunks = split_chunks(texts)
    chunk_words = list(map(split_chunk, chunks))
    terms = to_terms(list(chain.from_iterable(chunk_words)))
    vocabulary = sorted({*terms, ""})
    term_indices = lookup_indices({term: index - 1 for index, term in enumerate(vocabulary)}, terms).astype(np.int32)
    lengths = np.fromiter(map(len, chunk_words), np.int64, len(chunks))
    chunk_terms = CsrMatrix(compute_indptr(lengths), term_indices).filter_entries(term_indices >= 0)

    def expand_chunks(rows: slice) -> CsrMatrix:
        return chunk_rows.slice_rows(rows).expand_entries(chunk_terms)

    if len(chunk_rows.indices) <= _MAX_SERIAL_CHUNKS:
        return Tokens(expand_chunks(slice(0, chunk_rows.row_count)), vocabulary[1:])
    return Tokens(build_csr_parallel(expand_chunks, chunk_rows.row_count, "Tokenizing"), vocabulary[1:])
