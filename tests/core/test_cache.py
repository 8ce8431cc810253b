import os

import numpy as np
import pytest
from strategies import parse_hierarchy

from ontosim._core import cache, threads
from ontosim.errors import collect_warnings, emit_warning
from ontosim.formats.ontologies.loading import load


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("ONTOSIM_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.obo").write_text(parse_hierarchy("B<A C<A D<part_of<C").to_obo())
    return tmp_path / "a.obo"


def get_or_store(key, value):
    """Return the cached value, or `value` on a cache miss."""
    return cache.get_or_compute(key, lambda: {"value": np.array(value)})["value"].tolist()


def get_ancestor_ids(ontology, name):
    return [concept.id for concept in ontology[name].ancestors]


def test_a_key_is_computed_once():
    assert [get_or_store("a", 1), get_or_store("a", 2), get_or_store("b", 3)] == [1, 1, 3]


def test_a_second_load_does_not_parse(path, monkeypatch):
    load(path)
    monkeypatch.delattr("ontosim.formats.ontologies.obo.read_obo")
    assert get_ancestor_ids(load(path), "term B") == ["A", "B"]


def test_an_edit_with_equal_size_and_mtime_invalidates_the_entry(path):
    assert get_ancestor_ids(load(path), "B") == ["A", "B"]
    before = path.stat()
    path.write_text(path.read_text().replace("is_a: A", "is_a: D"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert get_ancestor_ids(load(path), "B") == ["B", "D"]


def test_relations_are_part_of_the_key(path):
    assert get_ancestor_ids(load(path), "D") == ["D"]
    assert get_ancestor_ids(load(path, relations=["is_a", "part_of"]), "D") == ["A", "C", "D"]
    assert get_ancestor_ids(load(path, relations=["part_of"]), "D") == ["C", "D"]


def test_the_language_is_part_of_the_key(tmp_path):
    path = tmp_path / "a.ttl"
    path.write_text('<http://example.org/C1> a owl:Class; rdfs:label "dog"@en, "Hund"@de .')
    assert [load(path, language=language)["C1"].label for language in ("en", "de")] == ["dog", "Hund"]


def test_prepared_arrays_are_keyed_by_ontology_content(path):
    def prepare_value(value):
        return load(path).prepared("key", lambda: {"value": np.array(value)})["value"]

    assert [prepare_value(1), prepare_value(2)] == [1, 1]
    path.write_text(parse_hierarchy("B<A").to_obo())
    assert prepare_value(3) == 3


def test_a_source_change_invalidates_entries(monkeypatch):
    get_or_store("a", 1)
    monkeypatch.setattr(cache, "_hash_source_code", lambda: "another release")
    assert get_or_store("a", 2) == 2


def test_no_cache_writes_nothing(path, cache_directory):
    load(path, cache=False).prepared("key", lambda: {"value": np.array(1)})
    assert not cache_directory.exists()


@pytest.mark.parametrize(
    "corrupt", [lambda data: b"", lambda data: data[:-30], lambda data: data.replace(b"AAAAAAAA", b"AAAABAAA")]
)
def test_a_corrupt_entry_is_replaced(cache_directory, corrupt):
    get_or_store("a", int.from_bytes(b"AAAAAAAA"))
    (entry,) = cache_directory.iterdir()
    entry.write_bytes(corrupt(entry.read_bytes()))
    assert [get_or_store("a", 2), get_or_store("a", 3)] == [2, 2]


def test_an_unwritable_cache_falls_back_to_computing(cache_directory):
    cache_directory.write_text("a file in the way")
    assert [get_or_store("a", 1), get_or_store("a", 2)] == [1, 2]


def test_eviction_removes_only_the_lru_entry(cache_directory, monkeypatch):
    get_or_store("a", 1)
    get_or_store("b", 1)
    (cache_directory / "mine.npz").write_text("kept")
    for entry in cache_directory.iterdir():
        os.utime(entry, (0, 0))
    monkeypatch.setattr(cache, "MAX_BYTES", sum(entry.stat().st_size for entry in cache_directory.iterdir()))
    get_or_store("a", 2)
    get_or_store("c", 1)
    assert [get_or_store("a", 3), get_or_store("c", 3), get_or_store("b", 3)] == [1, 1, 3]
    assert (cache_directory / "mine.npz").exists()


def test_different_inputs_have_different_hashes():
    zeros = np.zeros(4, dtype=np.int32)
    inputs = [("ab", "c"), ("a", "bc"), (1,), ("1",), (b"1",), (zeros,), (zeros.view(np.int64),)]
    inputs += [(zeros.reshape(2, 2),), (zeros.tobytes(),)]
    assert len({cache.compute_hash(*parts) for parts in inputs}) == len(inputs)


def test_warnings_are_repeated_on_a_cache_hit():
    def compute():
        emit_warning("Two rows were skipped.", "skipped-rows")
        return {"value": np.array(1)}

    with collect_warnings() as diagnostics:
        results = [cache.get_or_compute("a", function) for function in (compute, None)]
    assert diagnostics == [("Two rows were skipped.", "skipped-rows")] * 2
    assert [list(result) for result in results] == [["value"]] * 2


def test_writing_to_a_mapped_array_does_not_change_the_entry():
    cache.get_or_compute("a", lambda: {"value": np.arange(500_000), "empty": np.empty((0, 3))})
    cache.get_or_compute("a", None)["value"][:] = 0
    arrays = cache.get_or_compute("a", None)
    assert (arrays["value"][-1], arrays["empty"].shape) == (499_999, (0, 3))


def test_load_warnings_are_repeated_from_the_cache(tmp_path):
    path = tmp_path / "reversed.edges.tsv"
    path.write_text("".join(f"animal\tspecies {i}\n" for i in range(12)))
    runs = []
    for _ in range(2):
        with collect_warnings() as diagnostics:
            load(path)
        runs.append(diagnostics)
    assert runs[0] == runs[1] != []


def test_warnings_of_worker_threads_are_collected(monkeypatch):
    monkeypatch.setattr(threads, "_thread_count", 2)
    with collect_warnings() as diagnostics:
        list(threads.map_on_threads(emit_warning, ["a", "b", "c"]))
    assert sorted(message for message, _ in diagnostics) == ["a", "b", "c"]
