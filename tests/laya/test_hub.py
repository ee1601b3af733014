"""Downloads, from a stand-in for the hub on loopback."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from driftgate.errors import Unavailable
from driftgate.laya import Laya, Source, hub, source
from driftgate.records.hashing import sha256
from tests.support.laya import tiny_repository, tiny_settings
from tests.support.peers import shared

PINNED_REVISION = "55cf4c4ebb4ebe31b2550e8bdf3bd21b99753851"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        revision, _, path = self.path.partition("/resolve/")[2].partition("/")
        file = self.server.folder / path
        data = file.read_bytes() if file.is_file() else b""
        self.send_response(self.server.status if data else 404)
        for name, value in {
            "X-Repo-Commit": revision,
            "ETag": sha256(data),
            "Content-Length": len(data),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def point_hub_at(tmp_path, cache, monkeypatch):
    def point(port):
        endpoint = f"http://127.0.0.1:{port}"
        monkeypatch.setenv("HF_TOKEN", "hf_dummy")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HOME", str(tmp_path / "home"))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))

    return point


@pytest.fixture
def fake_hub(point_hub_at):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.status, server.requests = tiny_repository(), 200, []
        point_hub_at(server.server_port)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def downloads(server):
    return [(path, key) for path, key in server.requests if "/resolve/" in path]


def test_the_built_in_pins_are_the_published_ones():
    published = json.loads(shared("spec/jev-gate-preregistration.json").read_text())["gates"]["laya"]
    registered, named = Source.from_settings(published), source.NAMED["typed-decisions"]
    assert (registered, registered.pins) == (named, named.pins)
    assert source.model_name(registered.pins) == "laya-typed-decisions"
    assert not source.is_stand_in(registered, registered.pins)


def test_weights_are_fetched_once_at_the_pinned_revision_and_without_a_token(fake_hub):
    pinned = Source.from_settings(tiny_settings() | {"revision": "a" * 40})
    assert not hub.cached_folder(pinned)
    assert Laya.load(pinned).identity["fileSha256"] == pinned.pins
    prefix = f"/example/tiny-laya/resolve/{'a' * 40}/typed-decisions/"
    assert set(downloads(fake_hub)) == {(prefix + name, None) for name in source.FILES}

    fake_hub.requests.clear()
    assert hub.cached_folder(pinned)
    assert Laya.load(pinned, offline=True).identity == Laya.load(pinned).identity
    assert not fake_hub.requests


def test_other_weights_from_the_hub_never_pass_for_the_published_ones(fake_hub):
    for _ in ("downloaded", "cached"):
        with pytest.raises(Unavailable, match=r"model\.safetensors .* but 4fa56de7\w+ is pinned"):
            Laya.load("typed-decisions")


def test_the_english_checkpoint_is_held_to_its_pins_from_the_first_download(fake_hub):
    for weights in (None, None, tiny_repository()):
        with pytest.raises(Unavailable, match=r"model\.safetensors .* but 891102d3\w+ is pinned"):
            Laya.load("english", weights=weights)
    assert {path.rpartition(PINNED_REVISION)[0] for path, _ in downloads(fake_hub)} == {
        "/convaiinnovations/laya/resolve/"
    }


def test_a_download_vouches_for_no_revision(fake_hub):
    unpinned = Source(revision="a" * 40)
    for _ in ("downloaded", "cached"):
        laya = Laya.load(unpinned)
        assert laya.name.startswith("laya-custom-") and source.is_stand_in(unpinned, laya.checkpoint.hashes)


def test_a_tokenizer_config_that_upstream_rewrote_in_the_shared_cache_is_restored(fake_hub):
    pinned = Source.from_settings(tiny_settings() | {"revision": "a" * 40})
    laya = Laya.load(pinned)
    file = laya.checkpoint.folder / source.TOKENIZER_CONFIG
    file.unlink()
    file.write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')

    with pytest.raises(Unavailable, match=r"tokenizer_config\.json was rewritten.*without --offline"):
        Laya.load(pinned, offline=True)
    assert Laya.load(pinned).identity == laya.identity == Laya.load(pinned, offline=True).identity


def test_offline_asks_nobody(fake_hub):
    with pytest.raises(Unavailable, match=r"downloads are switched off.*--laya-weights"):
        Laya.load("typed-decisions", offline=True)
    assert not fake_hub.requests


@pytest.mark.parametrize("status", [403, 404, 429, 503])
def test_a_hub_that_refuses_is_asked_only_once(fake_hub, status):
    fake_hub.status = status
    with pytest.raises(Unavailable, match=f"HTTP {status}.*--laya-weights"):
        Laya.load("typed-decisions")
    assert len(downloads(fake_hub)) == 1


@pytest.mark.parametrize(("listens", "cause"), [(True, "Timeout"), (False, "ConnectError")])
def test_a_hub_that_is_silent_or_absent_is_given_up_on(point_hub_at, monkeypatch, listens, cause):
    monkeypatch.setattr(hub, "PATIENCE_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        point_hub_at(silent.getsockname()[1])
        with pytest.raises(Unavailable, match=cause):
            Laya.load("typed-decisions")


def test_a_registration_cannot_name_another_host(fake_hub):
    with pytest.raises(Unavailable, match="not a repository of the Hugging Face hub"):
        Laya.load(Source.from_settings({"repository": f"http://127.0.0.1:{fake_hub.server_port}/a/b"}))
    assert not fake_hub.requests
