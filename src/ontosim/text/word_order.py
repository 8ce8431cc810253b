"""Differences in meaning between two names that have the same set of terms."""

import re
from collections import Counter
from enum import IntEnum
from itertools import pairwise

import numpy as np

from ontosim._core.arrays import Array
from ontosim.text.antonyms import NEGATIONS, SIGNS, get_antonym_family
from ontosim.text.names import NAME_STOP_WORDS, tokenize_words_in_order

# "With", "and" and "or" are absent, because their operands commute.
_RELATION_WORDS = frozenset(("by", "for", "from", "in", "into", "of", "on", "than", "to", *NEGATIONS))
_CONJUNCTIONS = frozenset(("and", "or"))
_LEADING_MODIFIERS = ("in", "on")
_ARTICLES = ("an", "the")
_INVERSION_MARK = re.compile(r"[,;:(]|\s-\s")
_LIST_MARK = re.compile(r"[-,;/+]")


class WordOrder(IntEnum):
    EQUIVALENT = 0
    """As in "kidney cyst" and "cyst of the kidney"."""
    OTHER_HEAD = 1
    """Compounds that end in different nouns, as in "camera film" and "film camera"."""
    REARRANGED = 2
    """A repeated word ("kinase kinase"), a list and a compound ("locks and keys", "key locks"), a leading "in" or "on",
    a sign on another word, or two distant words exchanged."""
    REVERSED = 3
    """Opposite roles, as in "ER to Golgi" and "Golgi to ER", or "type 1 grade 2" and "type 2 grade 1"."""


class _Relations:
    """The relation words of one name."""

    def __init__(self, words: list[str]) -> None:
        words = [word for word in words if word not in _ARTICLES]
        self._first_positions = {word: position for position, word in reversed(list(enumerate(words)))}
        self.objects: dict[str, list[tuple[str, int]]] = {}
        """By relation word, the next word and its position at each occurrence."""
        for position, (word, next_word) in enumerate(pairwise(words), 1):
            if word in _RELATION_WORDS:
                self.objects.setdefault(word, []).append((next_word, position))

    def precedes(self, word: str, position: int) -> bool:
        return self._first_positions.get(word, position) < position

    def get_objects(self, *relations: str) -> set[str]:
        return {word for relation in relations for word, _ in self.objects.get(relation, ())}


def compare_word_order(first: list[str], second: list[str]) -> Array:
    """Return the `WordOrder` of each pair of names. Both names of a pair must have the same set of terms."""
    pairs = [pair for pair, (a, b) in enumerate(zip(first, second, strict=True)) if a.casefold() != b.casefold()]
    texts = [side[pair] for pair in pairs for side in (first, second)]
    names = list(zip(texts, tokenize_words_in_order(texts), strict=True))
    orders = np.zeros(len(first), dtype=np.int8)
    orders[pairs] = list(map(_classify_pair, names[::2], names[1::2], strict=True))
    return orders


def is_inverted(name: str) -> bool:
    """Return whether `name` has punctuation that may mark an inversion, as in "anemia, hemolytic"."""
    return bool(_INVERSION_MARK.search(name))


def _classify_pair(first_name: tuple[str, list[str]], second_name: tuple[str, list[str]]) -> WordOrder:
    """Each name is its text and its words."""
    (first_text, first), (second_text, second) = first_name, second_name
    if first == second:
        return WordOrder.EQUIVALENT
    if _has_reversed_relation(first, second):
        return WordOrder.REVERSED
    if _has_own_connective(first, second, second_text) or _has_own_connective(second, first, first_text):
        return WordOrder.REARRANGED
    left, right = ([word for word in words if word not in NAME_STOP_WORDS] for words in (first, second))
    if left == right:
        return WordOrder.EQUIVALENT
    if len(left) == len(right) and _has_exchanged_antonyms(left, right):
        return WordOrder.REVERSED
    if sorted(left) != sorted(right) or _has_moved_sign(first, second):
        return WordOrder.REARRANGED
    if len(first) > len(left) or len(second) > len(right):  # A preposition or a conjunction explains the order.
        return WordOrder.EQUIVALENT
    if (heads := _find_heads(left)) and heads.isdisjoint(_find_heads(right)):
        return WordOrder.EQUIVALENT if is_inverted(first_text) or is_inverted(second_text) else WordOrder.OTHER_HEAD
    moved = _find_differing_positions(left, right)
    is_exchange = len(moved) == 2 and moved[0] + 1 < moved[1] < len(left) - 1
    return WordOrder.REARRANGED if is_exchange and _have_new_neighbors(left, right, moved) else WordOrder.EQUIVALENT


def _has_reversed_relation(first: list[str], second: list[str]) -> bool:
    """Return whether the operands of a relation word are exchanged, or one follows "to" here and "from" there."""
    if _RELATION_WORDS.isdisjoint(first) or _RELATION_WORDS.isdisjoint(second):
        return False
    left, right = _Relations(first), _Relations(second)
    for relation in left.objects.keys() & right.objects.keys():
        for (a, i), (b, j) in zip(left.objects[relation], right.objects[relation], strict=False):
            if left.precedes(b, i) and right.precedes(a, j) and not (left.precedes(a, i) or right.precedes(b, j)):
                return True
    return any(
        (one.get_objects("from") - other.get_objects("from")) & other.get_objects("to", "into")
        for one, other in ((left, right), (right, left))
    )


def _has_own_connective(words: list[str], other_words: list[str], other_text: str) -> bool:
    """Return whether only `words` is a list, or starts with the modifier of "in-ear" or "ON bipolar cell"."""
    if words[0] in _LEADING_MODIFIERS and words[0] not in other_words:
        return True
    return (
        not _CONJUNCTIONS.isdisjoint(words)
        and _CONJUNCTIONS.isdisjoint(other_words)
        and not _LIST_MARK.search(other_text)
    )


def _has_exchanged_antonyms(left: list[str], right: list[str]) -> bool:
    """Return whether two sequences of equal length differ only in the positions of one family's members."""
    moved = _find_differing_positions(left, right)
    family = get_antonym_family(left[moved[0]])
    if not family or any(get_antonym_family(words[i]) != family for i in moved for words in (left, right)):
        return False
    return _have_new_neighbors(left, right, moved)


def _has_moved_sign(first: list[str], second: list[str]) -> bool:
    """Return whether a sign has left both its neighbors, as from "positive regulation" to "positive chemotaxis"."""
    for sign in filter(first.__contains__, SIGNS):
        # "Positive for HIV" equals "HIV positive".
        bigrams = (pairwise(word for word in words if word != "for") for words in (first, second))
        left, right = ({word for pair in side if sign in pair for word in pair} for side in bigrams)
        if left & right == {sign}:
            return True
    return False


def _find_differing_positions(left: list[str], right: list[str]) -> list[int]:
    return [position for position, (a, b) in enumerate(zip(left, right, strict=True)) if a != b]


def _have_new_neighbors(left: list[str], right: list[str], positions: list[int]) -> bool:
    """Return whether a word at `positions` has other neighbors in `right`. None has in "CD4+ CD8+" and "CD8+ CD4+"."""
    padded = ["", *left, ""], ["", *right, ""]
    first, second = (Counter(tuple(words[i : i + 3]) for i in positions) for words in padded)
    return first != second


def _find_heads(words: list[str]) -> set[str]:
    """Return the words that may be a compound's head: its last, or either before the number in "diabetes type 1"."""
    end = len(words)
    while end and get_antonym_family(words[end - 1]):
        end -= 1
    return set(words[max(end - 1 - (end < len(words)), 0) : end])
