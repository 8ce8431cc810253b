"""An on-disk cache of one model's embeddings, keyed by text, so that only new texts are encoded."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import batched
from pathlib import Path

import numpy as np

from ontosim._core.arrays import Array
from ontosim._core.cache import get_cache_directory

_COMMIT_BATCH_SIZE = 20_000  # An interrupted run keeps the batches that it finished.


def get_or_encode(model_hash: str, texts: list[str], encode: Callable[[list[str]], Array]) -> Array:
    """Return one unit-length float32 row per text. `encode` gets the uncached texts. Cache errors are ignored."""
    # With this suffix, the file takes part in the cache's size limit.
    path = get_cache_directory() / f"embeddings-{model_hash[:40]}.ontosim"
    vectors = _read_vectors(path, texts) if os.path.exists(path) else {}  # noqa: PTH110 (it never raises)
    for batch in batched([text for text in texts if text not in vectors], _COMMIT_BATCH_SIZE, strict=False):
        encoded = dict(zip(batch, encode(list(batch)), strict=True))
        vectors |= encoded
        with _open_database(path) as database:
            rows = ((text, vector.tobytes()) for text, vector in encoded.items())
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    return np.array([vectors[text] for text in texts])


def _read_vectors(path: Path, texts: list[str]) -> dict[str, Array]:
    vectors = {}
    with _open_database(path) as database:
        for text in texts:
            for (blob,) in database.execute("SELECT vector FROM vectors WHERE text = ?", (text,)):
                vector = np.frombuffer(blob, np.float32)
                if abs(float(vector @ vector) - 1) < 1e-5:  # SQLite has no checksums. A damaged row is encoded again.
                    vectors[text] = vector
        os.utime(path)
    return vectors


@contextmanager
def _open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Run one transaction. A locked or read-only file abandons it, and a corrupt file is deleted."""
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        connection = sqlite3.connect(path)
    except sqlite3.Error:
        connection = sqlite3.connect(":memory:")
    with suppress(OSError), closing(connection):
        with suppress(sqlite3.Error):
            connection.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")
        try:
            with connection:
                yield connection
        except sqlite3.OperationalError:
            pass
        except sqlite3.DatabaseError, ValueError, TypeError:
            path.unlink()
