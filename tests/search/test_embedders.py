import asyncio
import shutil
import threading

import numpy as np
import pytest
import structlog
from structlog.testing import capture_logs

from tests.tailor.endpoints import HANG, HANG_UP, Endpoint, Reply
from trueloom.runtime.shares import competing_tenant
from trueloom.search import local
from trueloom.search.embedder import EmbedderUnavailable
from trueloom.search.encoder import files_named
from trueloom.search.local import LocalEmbedder
from trueloom.search.settings import EmbedderSettings, open_embedder


@pytest.fixture(scope="module")
def files():
    return files_named(EmbedderSettings().embedder)


@pytest.fixture
async def embedder(files):
    async with open_embedder(EmbedderSettings()) as opened:
        yield opened


async def test_vectors_have_unit_length_and_follow_meaning(embedder):
    vectors = await embedder.embed(["a small dog", "a puppy", "tax law", "", "\ud800", "a " * 900])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    assert not embedder.outside


async def test_a_vector_does_not_depend_on_its_batch(embedder):
    among = await embedder.embed(["something else entirely"] * 10 + ["a puppy"])
    assert np.array_equal(among[-1], (await embedder.embed(["a puppy"]))[0])


async def test_text_past_128_tokens_is_seen(embedder):
    one, other = await embedder.embed(["word " * 150 + end for end in ("puppy", "tax")])
    assert not np.array_equal(one, other)


async def test_two_services_share_one_model(embedder):
    async with open_embedder(EmbedderSettings()) as second:
        assert second is embedder


async def test_a_query_does_not_wait_behind_an_import(embedder, monkeypatch):
    release = threading.Event()

    def encode(_, texts):
        if "import" in texts:
            release.wait(60)
        return np.ones((len(texts), 1))

    monkeypatch.setattr(local, "_encode", encode)
    importing = asyncio.ensure_future(embedder.embed(["import"] * 100))
    await asyncio.sleep(0)
    await embedder.embed(["query"])
    assert not importing.done()
    release.set()
    assert len(await importing) == 100


@pytest.mark.parametrize(("calls", "texts"), [(1, 400), (50, 9), (50, 1)])
async def test_a_tenant_does_not_wait_behind_anothers_backlog(embedder, monkeypatch, calls, texts):
    order, queued = [], threading.Event()

    def encode(_, batch):
        queued.wait(60)
        order.append(batch[0])
        return np.ones((len(batch), 1))

    async def embed_as(tenant, count):
        competing_tenant.set(tenant)
        await embedder.embed([tenant] * count)

    monkeypatch.setattr(local, "_encode", encode)
    busy = [embed_as("busy", texts) for _ in range(calls)]
    everything = asyncio.gather(*busy, embed_as("other", min(texts, 9)))
    for _ in range(3):
        await asyncio.sleep(0)
    queued.set()
    await everything
    assert order.index("other") < 10


def test_the_default_model_is_fetched_at_a_fixed_revision(monkeypatch):
    revisions = []

    def download(repository, name, *, revision=None, local_files_only):
        revisions.append(revision)
        return name

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    files_named(EmbedderSettings().embedder)
    files_named("acme/encoder@v2")
    assert [len(revision or "") for revision in revisions] == [40, 40, 2, 2]


async def test_a_hanging_download_is_spoken_of_while_the_start_waits(files, monkeypatch):
    monkeypatch.setattr(local, "_NOTICE_SECONDS", 0.01)
    arrived = threading.Event()
    with capture_logs() as logs:
        monkeypatch.setattr(local, "_log", structlog.get_logger())
        await LocalEmbedder("m", lambda: arrived.wait(60) and files).wait_until_loaded(1)
    arrived.set()
    assert "still loading" in logs[0]["event"]


def test_a_model_once_fetched_needs_no_network(files, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("used the network"))
    assert files_named(EmbedderSettings().embedder) == files


async def test_a_folder_gives_the_same_vectors(embedder, files, tmp_path):
    shutil.copy(files.tokenizer, tmp_path / "tokenizer.json")
    with pytest.raises(ValueError, match=r"model\.onnx"):
        EmbedderSettings(embedder=str(tmp_path))
    shutil.copy(files.weights, tmp_path / "model.onnx")
    async with open_embedder(EmbedderSettings(embedder=str(tmp_path))) as from_folder:
        assert np.array_equal(await from_folder.embed(["dog"]), await embedder.embed(["dog"]))


async def test_a_slow_download_does_not_hold_up_the_start(files):
    arrived = threading.Event()
    slow = LocalEmbedder("m", lambda: arrived.wait(60) and files)
    await slow.wait_until_loaded(0)
    with pytest.raises(EmbedderUnavailable, match="still loading"):
        await slow.embed(["dog"])
    arrived.set()
    await slow.wait_until_loaded(120)
    assert len(await slow.embed(["dog"])) == 1


async def test_a_failed_download_is_tried_again(files):
    attempts = [files, None]
    flaky = LocalEmbedder("m", attempts.pop, retry_seconds=0)
    await flaky.wait_until_loaded(120)
    with pytest.raises(EmbedderUnavailable, match="could not be loaded"):
        await flaky.embed(["dog"])
    await flaky.wait_until_loaded(120)
    assert len(await flaky.embed(["dog"])) == 1


async def test_an_endpoints_vectors_are_put_in_order_and_scaled():
    def backwards(body):
        rows = [{"index": n, "embedding": [int(t), 1]} for n, t in enumerate(body["input"])]
        return Reply({"data": rows[::-1]})

    with Endpoint(backwards) as endpoint:
        settings = EmbedderSettings(embedder_url=endpoint.url, embedder_api_key="k")
        async with open_embedder(settings) as remote:
            vectors = await remote.embed([str(number) for number in range(40)])
    assert remote.outside
    assert vectors[:, 0] / vectors[:, 1] == pytest.approx(range(40))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    sent = endpoint.headers_seen[0]
    assert (sent["path"], sent["Authorization"]) == ("/v1/embeddings", "Bearer k")


@pytest.mark.parametrize(
    "reply",
    [
        HANG,
        HANG_UP,
        Reply({}, 429),
        Reply(b"<html>"),
        Reply({"data": []}),
        Reply({"data": [{"embedding": [None]}]}),
    ],
)
async def test_a_failing_endpoint_is_unavailable(reply):
    with Endpoint(lambda _: reply) as endpoint:
        settings = EmbedderSettings(embedder_url=endpoint.url, embedder_timeout_seconds=0.3)
        async with open_embedder(settings) as remote:
            with pytest.raises(EmbedderUnavailable):
                await remote.embed(["dog"])
