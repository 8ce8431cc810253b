"""The terms of short names such as labels, and the spelling similarity of terms."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import count, pairwise

import numpy as np

from ontosim._core.arrays import Array, CsrMatrix, is_in_sorted, lookup_indices
from ontosim.text.normalization import STOP_WORDS, Tokens, stem_words, tokenize_texts

# In a name these are letters, nouns or acronyms, as in "vitamin A", "can opener" and "IT services".
NAME_STOP_WORDS = STOP_WORDS - {"a", "s", "can", "it", "may", "who"}

_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN_NUMERALS = [tens + one for tens in ("", "x", "xx") for one in _ROMAN_UNITS][1:]
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_CARDINALS = "one two three four five six seven eight nine ten eleven twelve"
_LETTER_NUMERALS = {"i": "1", "v": "5", "x": "10"}
_ADJACENT_LETTERS = ("h", "j", "u", "w", "y")
_NUMBERING_TEXT = """type subtype class grade stage phase level tier category part volume chapter annex book act war
generation factor complex nerve lobule layer zone"""
_NUMBERING_WORDS = frozenset(_NUMBERING_TEXT.split())
_NUMBER_WORDS = {
    word: str(n)
    for words in (_ROMAN_NUMERALS, _ORDINALS.split(), _CARDINALS.split())
    for n, word in enumerate(words, 1)
    if len(word) > 1
}
_ORDINAL = re.compile(r"0*(\d+)(?:st|nd|rd|th)?")
_MARKER = r"(?:[A-Z]+\d+[A-Za-z]{0,2}[+-]){0,8}"
# Each pattern starts with a literal or a character class, which `re` finds faster than a lookbehind or a repeat.
_NAME_REWRITE_RULES: tuple[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]], ...] = (
    (re.compile(r"[\u0386-\u03ce][\u0386-\u03ce]*"), lambda match: _spell_greek_symbols(match[0])),
    (re.compile(r"s(?<=[A-Z]{2}s)(?![A-Za-z])"), ""),
    # A marker list such as "CD4-CD8+" ends in a sign, unlike "GATA1-TAL1".
    (re.compile(rf"-(?:(?<=\d-)(?={_MARKER}(?:[ ,\0]|$))|(?<=\(-)(?=\)))"), " negative "),
    (re.compile(r"\+(?:(?<=[\w+]\+)(?![^\W\d])|(?<=\d\+)(?=[A-Z]+\d)|(?<=\(\+)(?=\)))"), " positive "),
    (re.compile("&"), " and "),
    (re.compile(r"#(?<=[^\W\d]#)(?!\w)"), " sharp "),
    (re.compile(r"a(?:(?<=\bhas[ _]a)|(?<=\b(?:is|of|in|to)[ _]a))(?=[ _][a-z])"), ""),
    (re.compile(r"s(?:(?<=\w['\u2019_]s)(?![^\W_])|(?<=\w s)(?= ))"), ""),
    (re.compile(r"\d\d*(?:(?:st|nd|rd|th)\b)?"), r" \g<0> "),
)
# British spellings and plurals. Snowball over-stems names: it conflates "reviewer" and "review".
_SPELLING_RULES = (
    (r"ies$(?<=[a-z]{2}ies)", "y"),
    (r"es$(?<=(?:ss|ch|sh|[a-z]x)es)", ""),
    (r"uses$(?<=[a-z]{3}uses)(?<![aof]uses)", "us"),
    (r"i$(?<=[a-z]{3}i)", "us"),
    (r"ae$(?<=[a-z]{3}ae)", "a"),
    (r"s$(?<=[a-z]{2}[^sui\n]s)", ""),
    (r"[ao]e(?<!hypoe|acroe|icroe|ntrae|xtrae)(?=[a-z]{2})", "e"),  # The vowel of a prefix stays: hypoesthesia.
    (r"our(?<=[a-z]{3}our)", "or"),
    (r"re(?<=[a-z]{2}[bt]re)(?=s?$)", "er"),
    (r"s(?<=[a-z]{3}[iy]s)(?=e[ds]?$|ing|ation)", "z"),
)
_MIN_PREFIX_LENGTH, _MIN_EDIT_SIMILARITY = 4, 0.75
_HOMOPHONES = str.maketrans("kszyjw", "ccciiv")
_SAME_STEM_SCORE, _AGENT_NOUN_PENALTY = 0.82, 0.7


def tokenize_names(names: list[str], numeral_contexts: Collection[str] | None = None) -> Tokens:
    """Return the normalized terms of each name. Stop words are kept only in names with no other term, such as "As".

    A lone I, V or X is a numeral only after a word of `numeral_contexts`, which by default is learned from `names`.
    """
    rows, vocabulary = _tokenize_with_stop_words(names, numeral_contexts)
    is_content = np.array([term not in NAME_STOP_WORDS for term in vocabulary], bool)[rows.indices]
    lacks_content = rows.filter_entries(is_content).row_lengths == 0
    return Tokens(rows.filter_entries(is_content | lacks_content[rows.row_indices]), vocabulary)


def tokenize_words_in_order(names: list[str]) -> list[list[str]]:
    """Return the normalized words of each name, including its stop words. Every lone I, V or X is a numeral."""
    rows, vocabulary = _tokenize_with_stop_words(names, ())
    vocabulary = [_LETTER_NUMERALS.get(term, term) for term in vocabulary]
    words = list(map(vocabulary.__getitem__, rows.indices.tolist()))
    return [words[start:stop] for start, stop in pairwise(rows.indptr.tolist())]


def _tokenize_with_stop_words(names: list[str], numeral_contexts: Collection[str] | None) -> Tokens:
    rows, words = tokenize_texts(preprocess_names(names), list)
    terms = [term or word for term, word in zip(normalize_terms(words), words, strict=True)]
    contexts = _find_numeral_contexts(rows, words, terms) if numeral_contexts is None else numeral_contexts
    positions = _find_inner_words(rows, words, _LETTER_NUMERALS)
    positions = positions[np.array([term in contexts for term in terms], bool)[rows.indices[positions - 1]]]
    numerals = [_LETTER_NUMERALS[words[word]] for word in rows.indices[positions].tolist()]
    vocabulary = sorted({*terms, *numerals})
    term_indices = {term: index for index, term in enumerate(vocabulary)}
    rows = rows._replace(indices=lookup_indices(term_indices, terms).astype(np.int32)[rows.indices])
    rows.indices[positions] = lookup_indices(term_indices, numerals)
    return Tokens(rows, vocabulary)


def find_numeral_contexts(names: list[str]) -> frozenset[str]:
    """Return the terms after which I, V and X are numerals: "type", and those that `names` has before II or III."""
    rows, words = tokenize_texts(preprocess_names(names), list)
    return _find_numeral_contexts(rows, words, normalize_terms(words))


def _find_numeral_contexts(rows: CsrMatrix, words: list[str], terms: list[str]) -> frozenset[str]:
    before_numerals, before_letters = (
        {terms[word] for word in rows.indices[_find_inner_words(rows, words, group) - 1].tolist()}
        for group in (set(_ROMAN_NUMERALS) - _LETTER_NUMERALS.keys(), _ADJACENT_LETTERS)
    )
    # "Chromosome Y" shows that "chromosome X" has a letter, even beside "chromosome II".
    return _NUMBERING_WORDS | (before_numerals - before_letters - NAME_STOP_WORDS - {"", "a", "s"})


def _find_inner_words(rows: CsrMatrix, words: list[str], group: Collection[str]) -> Array:
    """Return the positions in `rows.indices` of the words of `group` that do not start a row."""
    positions = np.flatnonzero(np.array([word in group for word in words], bool)[rows.indices])
    return positions[~is_in_sorted(positions, rows.indptr)]


def preprocess_names(names: list[str]) -> list[str]:
    """Separate digits, spell out signs, and drop the article "a" and "'s": "CD4+" gives "CD 4 positive"."""
    text = "\0".join([name.replace("\0", " ") for name in names]).replace("\N{MINUS SIGN}", "-")
    for pattern, replacement in _NAME_REWRITE_RULES:
        text = pattern.sub(replacement, text)
    return text.split("\0") if names else []


def _spell_greek_symbols(letters: str) -> str:
    """Spell out one or two Greek letters, as in TNF-alpha. A longer run is a Greek word, and is unchanged."""
    if not re.fullmatch(r"[\u03b1-\u03c9]{1,2}", letters):
        return letters
    return "".join(f" {unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')} " for letter in letters)


def normalize_terms(vocabulary: list[str]) -> list[str]:
    """Singularize words, and normalize numbers and British spellings.

    A stop word gives "", but single letters are kept for names such as "vitamin A" and "protein S".
    """
    text = "\n".join(vocabulary)
    for pattern, replacement in _SPELLING_RULES:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    terms = text.split("\n") if vocabulary else []
    for index, word in enumerate(vocabulary):
        if word in _NUMBER_WORDS:
            terms[index] = _NUMBER_WORDS[word]
        elif word in NAME_STOP_WORDS:
            terms[index] = ""
        elif word[0].isdigit() and (number := _ORDINAL.fullmatch(word)):
            terms[index] = number[1]
    return terms


def compute_spelling_similarity(first: list[str], second: list[str]) -> Array:
    """Score term pairs: 1 if equal, less for a variant spelling or a shared prefix, and otherwise 0."""
    from rapidfuzz import distance, process

    word_indices: dict[str, int] = defaultdict(count().__next__)
    pairs = np.array([lookup_indices(word_indices, side) for side in (first, second)])
    words = list(word_indices)
    edit_similarity = process.cpdist(first, second, scorer=distance.OSA.normalized_similarity, dtype=np.float64)
    prefix_length = process.cpdist(first, second, scorer=distance.Prefix.similarity, dtype=np.float64)
    shorter, longer = np.sort(np.array(list(map(len, words)))[pairs], axis=0)
    # An edit in the first two letters usually changes the meaning, as in afferent and efferent. So does one replaced
    # letter, as in perineal and peroneal, unless the two letters can have the same sound.
    is_variant = (shorter >= _MIN_PREFIX_LENGTH) & (edit_similarity >= _MIN_EDIT_SIMILARITY) & (prefix_length >= 2)
    same_length = np.flatnonzero(is_variant & (shorter == longer) & (prefix_length < shorter - 2))
    folded = ([side[index].translate(_HOMOPHONES) for index in same_length.tolist()] for side in (first, second))
    is_variant[same_length] = process.cpdist(*folded, scorer=distance.Hamming.distance) != 1
    shares_prefix = (prefix_length >= _MIN_PREFIX_LENGTH) & (prefix_length >= shorter - 2)
    prefix_score = shares_prefix * (0.5 + 0.4 * prefix_length / np.maximum(longer, 1))
    stems = lookup_indices(defaultdict(count().__next__), stem_words(words))[pairs]
    prefix_score[stems[0] == stems[1]] = _SAME_STEM_SCORE
    similarity = np.maximum(edit_similarity * is_variant, prefix_score)
    # An agent noun differs from its action noun, as in presenter and presentation.
    is_agent_noun = np.array([word.endswith(("er", "or")) for word in words], dtype=bool)[pairs]
    similarity[is_agent_noun[0] != is_agent_noun[1]] *= _AGENT_NOUN_PENALTY
    similarity[np.array([word[:1].isdigit() for word in words], dtype=bool)[pairs[0]]] = 0
    return np.where(edit_similarity == 1, 1, similarity)
