import numpy as np
import pytest
from models import require_encoder

import ontosim
from ontosim.errors import InputError, OntosimWarning, OptionError
from ontosim.text import embeddings
from ontosim.text.embedding_cache import get_or_encode
from ontosim.text.embeddings import Encoder

TEXTS = ["physician", "a medical doctor", "tax return", "", "physician", "naïve 心臓 \0 \ud800", "word " * 900]


def test_missing_dependency_error_names_extra(monkeypatch):
    monkeypatch.setattr(embeddings, "find_spec", lambda name: None)
    with pytest.raises(OptionError, match=r"ontosim\[embeddings\]"):
        Encoder()


def test_encode_returns_unit_rows_in_input_order():
    vectors = require_encoder().encode(TEXTS)
    assert vectors.shape == (len(TEXTS), 384)
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.array_equal(vectors[0], vectors[4])
    assert vectors[0] @ vectors[1] > 0.7 > 0.4 > vectors[0] @ vectors[2]
    assert require_encoder().encode([]).shape == (0, 384)


def test_cosines_match_sentence_transformers_quickstart():
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    a, b, c = require_encoder().encode(texts)
    assert [a @ b, a @ c, b @ c] == pytest.approx([0.6660, 0.1046, 0.1411], abs=1e-4)


def test_vector_is_independent_of_batch_and_threads():
    texts = [f"bone {n}" for n in range(150)] + TEXTS[:3]
    batched = require_encoder().encode(texts)
    ontosim.set_threads(1)
    try:
        individual = [require_encoder().encode([text])[0] for text in texts[::19]]
    finally:
        ontosim.set_threads(None)
    assert np.array_equal(individual, batched[::19])


def test_cache_is_keyed_by_model_content(tmp_path, monkeypatch):
    expected = require_encoder().encode(TEXTS[:3])
    (tmp_path / "onnx").mkdir()
    for name, path in zip(("tokenizer.json", "onnx/model.onnx"), require_encoder()._files, strict=True):
        (tmp_path / name).symlink_to(path)
    monkeypatch.setattr(Encoder, "_compute_vectors", lambda *_: pytest.fail("encoded again"))
    assert np.array_equal(Encoder(tmp_path).encode(TEXTS[2::-1]), expected[::-1])


def test_invalid_model_directory_raises(tmp_path):
    pytest.importorskip("onnxruntime")
    with pytest.raises(InputError, match="There is no directory"):
        Encoder(tmp_path / "absent")
    with pytest.raises(InputError, match=r"has no tokenizer\.json"):
        Encoder(tmp_path)
    (tmp_path / "onnx").mkdir()
    for name in ("tokenizer.json", "onnx/model.onnx"):
        (tmp_path / name).write_text("broken")
    with pytest.raises(InputError, match="cannot be read"):
        Encoder(tmp_path).encode(["a"])


def test_download_warns_and_reports_failure(monkeypatch):
    pytest.importorskip("onnxruntime")

    def raise_os_error(*arguments):
        raise OSError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", raise_os_error)
    with pytest.warns(OntosimWarning, match="Downloading"), pytest.raises(InputError, match="Check the name"):
        Encoder("someone/something")


def test_non_latin_scripts_are_out_of_vocabulary():
    texts = ["kidney", "gastrosplenic ligament \ud800", "Steinkreis", "حجر الميل", "почка", "肝脏", ""]
    assert require_encoder().is_in_vocabulary(texts).tolist() == [True] * 3 + [False] * 4


def test_only_new_texts_are_encoded_and_damage_is_repaired(tmp_path, monkeypatch):
    monkeypatch.setenv("ONTOSIM_CACHE_DIR", str(tmp_path))
    requests = []

    def encode(texts):
        requests.append(texts)
        return np.eye(4, dtype=np.float32)[[len(text) for text in texts]]

    get_or_encode("model", ["a", "bb"], encode)
    assert get_or_encode("model", ["ccc", "a"], encode).argmax(axis=1).tolist() == [3, 1]
    assert requests == [["a", "bb"], ["ccc"]]
    [path] = tmp_path.iterdir()
    path.write_bytes(b"corrupt" * 1000)
    for _ in range(2):
        assert get_or_encode("model", ["a"], encode).argmax() == 1
    assert requests[2:] == [["a"]]
    monkeypatch.setenv("ONTOSIM_CACHE_DIR", str(path / "not a directory"))
    assert get_or_encode("model", ["bb"], encode).argmax() == 2
