"""The artifact store, in a folder and on a real S3-compatible server."""

import errno
import os
import socket
from datetime import timedelta
from pathlib import Path

import pytest
import s3fs

from assay.fleet.processes import LOOPBACK, free_port
from assay.runs import pruning
from assay_shared import storage
from assay_shared.artifacts import SHELVES, ArtifactStore
from assay_shared.errors import ServiceError
from assay_shared.hashing import digest
from assay_shared.settings import Settings
from assay_shared.validation import Model
from assay_workers.execution.site import Site
from tests.integration.s3 import S3, SECRET, running_s3
from tests.suites import accuracies, submit

KEY = digest("a job")
USES = {
    "put": lambda store: store.put(b"rows", "bin"),
    "get": lambda store: store.get(f"{KEY}.bin"),
    "recall": lambda store: store.recall(KEY, Answer),
    "keep": lambda store: store.keep(KEY, Answer(value=1)),
    "marks": lambda store: store.marks(),
    "delete": lambda store: store.delete([f"{KEY}.bin"]),
}


class Answer(Model):
    value: int


@pytest.fixture(scope="module")
def s3(installed, tmp_path_factory):
    with running_s3(installed("weed"), tmp_path_factory.mktemp("s3"), LOOPBACK) as server:
        yield server


@pytest.fixture
def use(monkeypatch):
    def set_all(settings):
        for name, value in settings.items():
            monkeypatch.setenv(name, value)

    return set_all


@pytest.fixture
def bucket(s3, use):
    use(s3.settings("writer-key"))
    return s3.new_store()


@pytest.fixture(params=["folder", "bucket", "other"])
def url(request, tmp_path):
    if request.param == "bucket":
        return request.getfixturevalue("bucket")
    return str(tmp_path / "store") if request.param == "folder" else f"memory://{tmp_path.name}"


def names(store):
    return {file.name for shelf in SHELVES for file in store.files(shelf)}


def failure(action, store):
    with pytest.raises(ServiceError) as caught:
        action(store)
    assert SECRET not in str(caught.value)
    return str(caught.value)


def test_one_host_sees_at_once_what_another_wrote_or_deleted(url):
    here, there = ArtifactStore(url), ArtifactStore(url)
    assert (here.recall(KEY, Answer), here.files(KEY[:2]), here.marks()) == (None, [], set())
    there.keep(KEY, Answer(value=1))
    there.mark("a-run")
    assert here.get(there.put(b"rows", "bin")) == b"rows"
    assert here.remember(KEY, Answer, pytest.fail) == (Answer(value=1), True)
    assert [file.name for file in here.files(KEY[:2])] == [f"{KEY}.json"]
    assert here.marks() == {"a-run"}
    there.delete([f"{KEY}.json"])
    there.unmark(["a-run", "never-marked"])
    assert (here.recall(KEY, Answer), here.files(KEY[:2]), here.marks()) == (None, [], set())
    assert "is missing" in failure(USES["get"], here)


def test_a_check_leaves_nothing_behind(url):
    ArtifactStore(url).check()
    assert not names(ArtifactStore(url))


@pytest.mark.parametrize("length", [0, 3])
def test_files_that_were_cut_short_are_made_again(tmp_path, length):
    store = ArtifactStore(str(tmp_path))
    name = store.put(b"all the rows", "bin")
    store.keep(KEY, Answer(value=1))
    for path in tmp_path.glob("*/*"):
        os.truncate(path, length)
    assert store.remember(KEY, Answer, lambda: Answer(value=2)) == (Answer(value=2), False)
    assert store.recall(KEY, Answer) == Answer(value=2)
    assert store.put(b"all the rows", "bin") == name
    assert store.get(name) == b"all the rows"


def test_a_full_disk_is_named_and_left_no_fuller(tmp_path, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, "")

    monkeypatch.setattr(os, "fsync", no_space)
    assert "No space left" in failure(USES["put"], ArtifactStore(str(tmp_path)))
    assert not list(tmp_path.glob("*/*"))


@pytest.mark.parametrize("action", USES.values(), ids=USES)
def test_a_folder_that_cannot_be_used_is_not_taken_for_an_empty_one(action):
    Path("store").write_text("a file")
    assert "Not a directory" in failure(action, ArtifactStore("store"))


@pytest.mark.parametrize("action", USES.values(), ids=USES)
def test_a_missing_bucket_is_named_and_not_created(s3, use, action):
    use(s3.settings("writer-key"))
    said = failure(action, ArtifactStore("s3://missing/assay"))
    # This server would make the bucket on a write, and so refuses those who may not.
    assert ("AccessDenied" if action in (USES["put"], USES["keep"]) else "NoSuchBucket") in said
    assert not s3.client().exists("missing")


@pytest.mark.parametrize("action", USES.values(), ids=USES)
def test_a_wrong_secret_is_named_but_not_quoted(bucket, use, action):
    use({"AWS_SECRET_ACCESS_KEY": f"{SECRET}-mistyped"})
    assert "SignatureDoesNotMatch" in failure(action, ArtifactStore(bucket))


def test_who_may_only_read_is_told_so(s3, bucket, use):
    name = ArtifactStore(bucket).put(b"rows", "bin")
    use(s3.settings("reader-key"))
    store = ArtifactStore(bucket)
    assert "AccessDenied" in failure(ArtifactStore.check, store)
    assert "AccessDenied" in failure(lambda store: store.delete([name]), store)
    assert store.get(name) == b"rows"


def test_credentials_in_the_url_are_refused_and_not_quoted():
    assert "AWS_SECRET_ACCESS_KEY" in failure(ArtifactStore, f"s3://key:{SECRET}@bucket/assay")


def test_a_server_that_is_down_is_named(use):
    use(S3(f"http://{LOOPBACK}:{free_port()}").settings("any-key"))
    assert "EndpointConnectionError" in failure(USES["recall"], ArtifactStore("s3://bucket"))


def test_a_silent_server_is_asked_three_times(use, monkeypatch):
    monkeypatch.setattr(s3fs.S3FileSystem, "read_timeout", 0.1)
    with socket.create_server((LOOPBACK, 0)) as silent:
        use(S3(f"http://{LOOPBACK}:{silent.getsockname()[1]}").settings("any-key"))
        assert "Timeout" in failure(USES["recall"], ArtifactStore("s3://bucket"))
        silent.setblocking(False)
        for _ in range(3):
            silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_an_upload_that_stalls_is_given_up(use, monkeypatch):
    monkeypatch.setattr(storage, "_UPLOAD_SECONDS", 0.5)
    monkeypatch.setattr(storage, "_SLOWEST_BYTES_A_SECOND", float("inf"))
    with socket.create_server((LOOPBACK, 0)) as silent:
        use(S3(f"http://{LOOPBACK}:{silent.getsockname()[1]}").settings("any-key"))
        store = ArtifactStore("s3://bucket")
        assert "Timeout" in failure(lambda store: store.put(bytes(30_000_000), "bin"), store)


def test_a_run_on_a_bucket_equals_one_on_a_folder_and_survives_pruning(
    bucket, tmp_path, use, monkeypatch
):
    on_folder = submit(tmp_path).results
    use({"ASSAY_ARTIFACTS_URL": bucket, "ASSAY_HOME": str(tmp_path / "another home")})
    assert accuracies(submit(tmp_path).results) == accuracies(on_folder)

    site = Site.open(Settings.read())
    stray = site.store.put(b"stray", "bin")
    assert not pruning.plan_pruning(site, pruning.Retention()).doomed
    monkeypatch.setattr(pruning, "GRACE", timedelta(0))
    deleted = pruning.prune(site, pruning.plan_pruning(site, pruning.Retention()))
    assert [file.name for file in deleted] == [stray]
    assert stray not in names(site.store)
    assert all(arm.reused_fits == len(arm.seeds) for arm in submit(tmp_path).results.arms)
