"""Sentence embeddings from a pretrained ONNX model. Requires the extra `ontosim[embeddings]`."""

import os
import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from itertools import compress, pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ontosim._core import cache
from ontosim._core.arrays import (
    Array,
    find_run_starts,
    invert_permutation,
    lookup_indices,
    pack_strings,
    unpack_strings,
)
from ontosim.engine.dense import quantize_vectors
from ontosim.engine.parallel import map_blocks_parallel
from ontosim.errors import InputError, OptionError, emit_warning
from ontosim.text.embedding_cache import get_or_encode

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_PACKAGES = ("onnxruntime", "tokenizers", "huggingface_hub")
_TOKENIZER_FILE, _ONNX_FILE = "tokenizer.json", "onnx/model.onnx"
_MODEL_HINT = f"A model is a directory or a Hugging Face name, with the files {_TOKENIZER_FILE} and {_ONNX_FILE}."
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_MAX_TOKENS = 256
_TOKEN_BATCH_SIZE = 512
_MAX_TOKENS_PER_LETTER, _LETTERS_PER_IDEOGRAPH = 0.7, 3


class Encoder:
    """`model` is a directory, the name of a Hugging Face model, which is downloaded once, or True for the default."""

    def __init__(self, model: Literal[True] | str | os.PathLike[str] = True, uses_cache: bool = True) -> None:
        if not all(map(find_spec, _PACKAGES)):
            raise OptionError(
                "Embeddings need the extra ontosim[embeddings]. In ontosim's source directory, run "
                "pip install '.[embeddings]', with Python 3.14 if onnxruntime has no build for yours."
            )
        self.model, self._uses_cache = DEFAULT_MODEL if model is True else os.fspath(model), uses_cache
        self._files = [_locate_model_file(self.model, name) for name in (_TOKENIZER_FILE, _ONNX_FILE)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.model, self._uses_cache)

    def encode(self, texts: Sequence[str], *, cache: bool = True) -> Array:
        """Return one unit-length float32 row per text, mean-pooled over its first 256 tokens.

        Pass `cache=False` for texts that do not recur, such as queries.
        """
        unique = sorted(set(texts))
        valid = unpack_strings(pack_strings(unique or [""]))  # Replaces NUL and lone surrogates.
        compute = self._compute_vectors
        vectors = get_or_encode(self.model_hash, valid, compute) if cache and self._uses_cache else compute(valid)
        return vectors[lookup_indices({text: row for row, text in enumerate(unique)}, texts)]

    def encode_quantized(self, texts: Sequence[str]) -> Array:
        """Return the rows of `quantize_vectors` as float32, with zeros for a text outside the vocabulary."""
        is_known = self.is_in_vocabulary(texts)
        known_vectors = self.encode(list(compress(texts, is_known)))
        vectors = np.zeros((len(texts), known_vectors.shape[1]), dtype=np.float32)
        vectors[is_known] = quantize_vectors(known_vectors)
        return vectors

    def is_in_vocabulary(self, texts: Sequence[str]) -> Array:
        """Return whether the model's vocabulary covers each text.

        An unsupported script is tokenized character by character, and all such texts get nearly equal
        vectors.
        """
        tokenizer = self._runtime[0]
        special_token_count = len(tokenizer.encode("").ids)

        def is_known(ids: Sequence[int]) -> bool:
            decoded = tokenizer.decode(ids).replace(" ", "")  # Decoding drops unknown characters.
            widths = (_LETTERS_PER_IDEOGRAPH if unicodedata.east_asian_width(c) == "W" else 1 for c in decoded)
            return 0 < len(ids) - special_token_count <= _MAX_TOKENS_PER_LETTER * sum(widths)

        encodings = tokenizer.encode_batch(unpack_strings(pack_strings(list(texts))))  # As in `encode`.
        return np.array([is_known(encoding.ids) for encoding in encodings], dtype=bool)

    def _compute_vectors(self, texts: list[str]) -> Array:
        tokenizer, session = self._runtime
        tokens = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
        lengths = np.array([len(ids) for ids in tokens])
        order = np.argsort(lengths, kind="stable")
        # Batch texts of equal length: padding would make a vector depend on the rest of its batch.
        bounds = [*find_run_starts(lengths[order]).tolist(), len(texts)]
        batches = [
            slice(first, min(first + batch_size, stop))
            for start, stop in pairwise(bounds)
            for batch_size in [_TOKEN_BATCH_SIZE // max(1, lengths[order[start]])]
            for first in range(start, stop, batch_size)
        ]

        def embed(batch: slice) -> Array:
            ids = np.array([tokens[text] for text in order[batch]], dtype=np.int64)
            feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
            states = session.run(
                None, {model_input.name: feeds[model_input.name] for model_input in session.get_inputs()}
            )
            means = states[0].mean(axis=1, dtype=np.float32)
            return means / np.linalg.norm(means, axis=1, keepdims=True)  # type: ignore[no-any-return]

        vectors: Array = np.concatenate(list(map_blocks_parallel(embed, batches, "Embedding")))[
            invert_permutation(order)
        ]
        return vectors

    @cached_property
    def model_hash(self) -> str:
        return cache.compute_hash(*(path.read_bytes() for path in self._files))

    @cached_property
    def _runtime(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Parallelize across batches instead, so that sums do not depend on the thread count.
        options.intra_op_num_threads = 1
        try:
            tokenizer = Tokenizer.from_file(str(self._files[0]))
            session = onnxruntime.InferenceSession(self._files[1], options, ["CPUExecutionProvider"])
        except Exception as error:  # Neither library has a narrower base class.
            raise InputError(f"The model {self.model} cannot be read: {error}. {_MODEL_HINT}") from error
        inputs = {model_input.name for model_input in session.get_inputs()}
        if inputs - {"input_ids", "attention_mask", "token_type_ids"} or len(session.get_outputs()[0].shape) != 3:
            raise InputError(f"The model {self.model} outputs no per-token vectors. Use one like {DEFAULT_MODEL}.")
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
        return tokenizer.compile(), session


def _locate_model_file(model: str, name: str) -> Path:
    directory = Path(model).expanduser()
    if directory.is_dir():
        if not (directory / name).is_file():
            raise InputError(f"The directory {model} has no {name}. {_MODEL_HINT}")
        return directory / name
    if not _HUB_NAME.fullmatch(model):
        raise InputError(f"There is no directory {model}. {_MODEL_HINT}")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if not isinstance(path := try_to_load_from_cache(model, name), str):
            emit_warning(f"Downloading {name} of the model {model} from Hugging Face, once. No text of yours is sent.")
            path = hf_hub_download(model, name)
    # It propagates the errors of its HTTP library, which differs between releases.
    except Exception as error:
        raise InputError(
            f"Could not download {name} of {model}. Check the name and the connection. {_MODEL_HINT}"
        ) from error
    return Path(path)
