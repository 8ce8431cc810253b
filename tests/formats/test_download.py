"""Downloads from a loopback server that each test starts."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ontosim import OntosimWarning, load
from ontosim._core.cache import compute_hash
from ontosim.errors import InputError
from ontosim.formats import download

ONE_TERM, TWO_TERMS = b"[Term]\nid: X:1\n", b"[Term]\nid: X:1\n\n[Term]\nid: X:2\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path, 404)
        if isinstance(page, int):
            self.send_status(page)
        elif isinstance(page, str):
            self.send_status(302, {"Location": page})
        elif self.headers["If-None-Match"] == compute_hash(page):
            self.send_status(304)
        else:
            self.send_status(
                200, {"ETag": compute_hash(page), "Content-Length": len(page) + self.server.missing_byte_count}
            )
            self.wfile.write(page)

    def send_status(self, status, headers=None):
        self.server.statuses.append(status)
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("ONTOSIM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.statuses, server.missing_byte_count = {"/x.obo": ONE_TERM}, [], 0
        server.url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setattr(download, "PURL", server.url)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_cached_response_is_revalidated_and_used_offline(server):
    assert [len(load(server.url + "x.obo")) for _ in range(2)] == [1, 1]
    server.pages["/x.obo"] = gzip.compress(TWO_TERMS)
    assert len(load(server.url + "x.obo")) == 2
    assert server.statuses == [200, 304, 200]
    server.shutdown()
    server.server_close()
    with pytest.warns(OntosimWarning, match="copy in the cache"):
        assert len(load(server.url + "x.obo")) == 2


def test_validator_of_another_redirect_target_is_not_trusted(server, monkeypatch):
    monkeypatch.setitem(globals(), "compute_hash", lambda _: "same validator")
    server.pages |= {"/a": ONE_TERM, "/b": TWO_TERMS}
    for target, concept_count in (("/a", 1), ("/b", 2), ("/b", 2)):
        server.pages["/x.obo"] = target
        assert len(load("obo:x")) == concept_count
    assert server.statuses[-2:] == [302, 304]


def test_obo_names(server):
    server.pages |= {"/y.owl": "/real", "/real": TWO_TERMS, "/x/x-base.obo": TWO_TERMS}
    assert [len(load(name)) for name in ("obo:X", "obo:y", "obo:y", "obo:x/x-base.obo")] == [1, 2, 2, 2]
    for name, message in (("obo:z", "404"), ("obo:../x", "like obo:hp")):
        with pytest.raises(InputError, match=message):
            load(name)


def test_truncated_download_is_not_cached(server, tmp_path):
    server.missing_byte_count = 5
    with pytest.raises(InputError, match="without sending complete message body"):
        load("obo:x")
    assert not (tmp_path / "cache").exists()


def test_corrupt_cache_entry_is_downloaded_again(server, tmp_path):
    load("obo:x")
    (cache_entry,) = (tmp_path / "cache").glob("*.download.*")
    cache_entry.write_bytes(cache_entry.read_bytes().replace(b"X:1", b"X:9"))
    assert [concept.id for concept in load("obo:x")] == ["X:1"]


def test_cache_false_writes_no_entry(server, tmp_path):
    assert len(load("obo:x", cache=False)) == 1
    assert not (tmp_path / "cache").exists()


def test_download_size_limit(server, monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", 5)
    with pytest.raises(InputError, match="limit"):
        load("obo:x")


def test_non_http_and_cyclic_redirects_are_rejected(server, tmp_path):
    (tmp_path / "mine.obo").write_bytes(ONE_TERM)
    for target in ((tmp_path / "mine.obo").as_uri(), server.url.replace("http", "ftp"), "/x.obo"):
        server.pages["/x.obo"] = target
        with pytest.raises(InputError, match="Cannot download"):
            load("obo:x")


def test_imports_are_neither_fetched_nor_read_for_a_download(server, tmp_path):
    (tmp_path / "mine.obo").write_bytes(TWO_TERMS)
    imports = f"format-version: 1.2\nimport: {server.url}y.obo\nimport: {(tmp_path / 'mine.obo').as_uri()}\n"
    server.pages["/x.obo"] = imports.encode() + ONE_TERM
    (tmp_path / "local.obo").write_bytes(server.pages["/x.obo"])
    with pytest.warns(OntosimWarning, match="without its imports"):
        assert [len(load("obo:x")), len(load(tmp_path / "local.obo"))] == [1, 2]
    assert server.statuses == [200]
