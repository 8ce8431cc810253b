"""Background ontologies and embeddings."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from models import require_encoder

import ontosim
from ontosim.errors import OptionError
from ontosim.matching import external

pytestmark = pytest.mark.filterwarnings("ignore:No mappings")


@pytest.fixture
def write_obo(tmp_path):
    """A term is "label|synonym|xref:id", and the ids are PREFIX:1, PREFIX:2 and so on."""

    def write(prefix, *terms):
        lines = ["format-version: 1.4"]
        for number, term in enumerate(terms, 1):
            label, *rest = term.split("|")
            lines += ["", "[Term]", f"id: {prefix}:{number}", *([f"name: {label}"] if label else [])]
            lines += [f"xref: {text}" if ":" in text else f'synonym: "{text}" EXACT []' for text in rest]
        path = tmp_path / f"{prefix.lower()}.obo"
        path.write_text("\n".join([*lines, ""]), encoding="utf-8")
        return path

    return write


def get_match_reasons(source, target, **options):
    """Return each mapping's reason, keyed by the numeric parts of its two ids."""
    result = ontosim.match(source, target, **options).mappings
    return {tuple(int(iri.rpartition("_")[2]) for iri in row.pair): row.reason for row in result}


def test_whole_names_are_bridged_and_the_reason_cites_the_concept(write_obo):
    sides = write_obo("AA", "voice box", "spleen"), write_obo("BB", "liver", "Larynx")
    assert get_match_reasons(*sides) == {}
    result = get_match_reasons(*sides, background=write_obo("BG", "liver", "larynx|voice box"))
    assert list(result) == [(1, 2)]
    assert '"voice box" and "larynx" stand for BG:2 in bg.obo' in result[1, 2]


def test_phrases_are_bridged_where_the_rest_is_the_same(write_obo):
    source = write_obo("AA", "left oviduct", "right oviduct", "oviduct wall")
    target = write_obo("BB", "right Fallopian tube", "left Fallopian tube", "Fallopian tube artery")
    assert list(get_match_reasons(source, target, background=write_obo("BG", "oviduct|Fallopian tube"))) == [
        (1, 2),
        (2, 1),
    ]


def test_polysemous_word_scores_below_threshold(write_obo):
    sides = write_obo("AA", "poster"), write_obo("BB", "card")
    assert list(get_match_reasons(*sides, background=write_obo("BG", "poster|card"))) == [(1, 1)]
    assert get_match_reasons(*sides, background=write_obo("BG", "poster|card", *["card"] * 10)) == {}


def test_background_never_matches_antonyms(write_obo):
    sides = write_obo("AA", "left lung"), write_obo("BB", "right pulmo")
    assert get_match_reasons(*sides, background=write_obo("BG", "lung|left lung|right pulmo")) == {}


def test_an_equal_label_outranks_a_bridge(write_obo):
    sides = write_obo("AA", "larynx"), write_obo("BB", "voice box", "larynx")
    assert list(get_match_reasons(*sides, background=write_obo("BG", "larynx|voice box"))) == [(1, 2)]


@pytest.mark.parametrize("labels", [("kidney", "Niere"), ("", "")])
def test_xrefs_bridge_with_or_without_labels(write_obo, labels):
    sides, background = ((write_obo("AA", labels[0]), write_obo("BB", labels[1])), write_obo("BG", "ren|AA:1|BB:1"))
    assert "BG:1 in bg.obo" in get_match_reasons(*sides, background=background)[1, 1]
    assert get_match_reasons(*sides, background=background, without="ids") == {}


def test_xref_on_one_side_matches_name_on_the_other(write_obo):
    result = get_match_reasons(
        write_obo("AA", "Niere|BG:1"), write_obo("BB", "kidney"), background=write_obo("BG", "kidney")
    )
    assert 'AA:1 and "kidney" stand for BG:1' in result[1, 1]


def test_several_backgrounds_in_any_order(write_obo):
    sides = write_obo("AA", "voice box", "windpipe"), write_obo("BB", "larynx", "trachea")
    backgrounds = [
        write_obo("BG", "larynx|voice box"),
        ontosim.load(write_obo("BH", "trachea|windpipe")),
        write_obo("BI", "moon"),
    ]
    result = get_match_reasons(*sides, background=backgrounds)
    assert list(result) == [(1, 1), (2, 2)]
    assert get_match_reasons(*sides, background=backgrounds[::-1]) == result


@pytest.mark.parametrize("option", [{"background": "example:health"}, {"embeddings": True}])
def test_published_method_rejects_external_sources(option):
    with pytest.raises(OptionError, match="published"):
        ontosim.match("example:health", "example:health", method="published", **option)


def test_embeddings_find_names_with_no_word_in_common(write_obo):
    require_encoder()
    sides = write_obo("AA", "automobile", "physician", "tax"), write_obo("BB", "volcano", "doctor", "car")
    assert get_match_reasons(*sides) == {}
    result = get_match_reasons(*sides, embeddings=True, threshold=0.7)
    assert list(result) == [(1, 3), (2, 2)]
    assert "nearest in meaning" in result[1, 3]


@pytest.mark.parametrize(
    "names",
    [("left kidney", "right kidney"), ("type 1 diabetes", "diabetes type II"), ("حجر الميل", "حرم الوحي"), ("", "")],
)
def test_embeddings_skip_antonyms_and_unsupported_scripts(write_obo, names):
    require_encoder()
    assert get_match_reasons(write_obo("AA", names[0]), write_obo("BB", names[1]), embeddings=True, threshold=0.5) == {}


def test_embeddings_with_no_unmatched_entity(write_obo):
    require_encoder()
    assert list(get_match_reasons(write_obo("AA", "lung"), write_obo("BB", "lung"), embeddings=True)) == [(1, 1)]


def test_embeddings_are_not_cached_for_uncached_ontologies(write_obo, tmp_path, monkeypatch):
    require_encoder()
    monkeypatch.setenv("ONTOSIM_CACHE_DIR", str(tmp_path / "cache"))
    sides = (ontosim.load(path, cache=False) for path in (write_obo("AA", "automobile"), write_obo("BB", "car")))
    assert list(get_match_reasons(*sides, embeddings=True, threshold=0.7)) == [(1, 1)]
    assert not (tmp_path / "cache").exists()


VECTORS = arrays(np.float32, st.tuples(st.integers(1, 9), st.just(3)), elements=st.integers(-3, 3))


@given(VECTORS, VECTORS)
def test_blocked_search_equals_naive_search(left, right):
    table = left @ right.T
    expected = [(i, j, table[i, j]) for i, j in enumerate(table.argmax(axis=1)) if table[:, j].argmax() == i]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(external, "_ROW_BATCH_SIZE", 2)
        patch.setattr(external, "_COLUMN_BATCH_SIZE", 3)
        assert list(zip(*external.find_mutual_neighbors(left, right), strict=True)) == expected
