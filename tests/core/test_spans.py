"""Interning byte strings, against a dictionary."""

import random
import re

import pytest

from ontosim._core import jit
from ontosim._core.spans import Interner, Texts
from ontosim.text import chunks


@pytest.fixture(params=[-1, 2**62], ids=["compiled", "interpreted"], autouse=True)
def _select_route(request, monkeypatch):
    monkeypatch.setattr(jit, "JIT_THRESHOLD", request.param)


def test_codes_follow_first_occurrence_while_the_table_grows():
    generator, interner, expected = random.Random(0), Interner(), {}
    for size in (0, 1, 0, 5, 300, 2, 3000):
        strings = ["".join(generator.choices("abé", k=generator.choice([0, 1, 5, 70]))) for _ in range(size)]
        codes = interner.intern(Texts.from_strings(strings))
        assert codes.tolist() == [expected.setdefault(string, len(expected)) for string in strings]
        assert interner.list_strings() == list(expected)


@pytest.mark.parametrize("texts", [[], [""], ["a"], ["a b", "", " -", "b,été  a.", "c" * 20, "a"]])
def test_chunks_do_not_depend_on_batches(monkeypatch, texts):
    monkeypatch.setattr(chunks, "_BATCH_BYTES", 8)
    rows, distinct = chunks.split_chunks(texts)
    actual = [[distinct[code] for code in rows.get_row(row)] for row in range(rows.row_count)]
    assert actual == [re.findall(r"\w+", text) for text in texts]
