"""One contract for a folder and for a bucket."""

import errno
import gc
import os
import resource
import signal
import threading
import time
import tracemalloc
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
import requests
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from labeling import storage
from labeling.environment import bucket_options
from labeling.models import Import, Item
from labeling.storage import content_of
from tests.files.samples import image, zipped
from tests.servers import free_port, s3_server


@pytest.fixture(scope="module")
def s3_url():
    with s3_server() as url:
        yield url


def use_bucket(settings, url):
    default = {"BACKEND": "labeling.stores.bucket.BucketStore", "OPTIONS": bucket_options(url)}
    settings.STORAGES = settings.STORAGES | {"default": default}


@pytest.fixture
def folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return tmp_path


@pytest.fixture
def bucket(settings, s3_url):
    use_bucket(settings, url := f"{s3_url}/{uuid4().hex}")
    return url


@pytest.fixture(params=["folder", pytest.param("bucket", marks=pytest.mark.long)])
def either(request):
    request.getfixturevalue(request.param)


def test_a_cache_with_any_byte_changed_or_cut_off_is_not_loaded(either):
    storage.save_cache("a/cache", {"weights": b"123"})
    assert storage.load_cache("a/cache") == {"weights": b"123"}
    whole = content_of("a/cache")
    for at, byte in enumerate(whole):
        for damaged in whole[:at], whole[:at] + bytes([byte ^ 1]) + whole[at + 1 :]:
            default_storage.save("a/cache", ContentFile(damaged))
            assert storage.load_cache("a/cache") is None
    assert storage.load_cache("a/missing") is None


def test_a_large_cache_is_never_held_twice(either):
    array = np.arange(8_000_000)
    storage.save_cache("warm", 0)
    tracemalloc.start()
    try:
        storage.save_cache("large", array)
        saving = tracemalloc.get_traced_memory()[1]
        loaded = storage.load_cache("large")
        loading = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert saving < 0.3 * array.nbytes and loading < 1.3 * array.nbytes
    assert np.array_equal(loaded, array) and loaded.flags.writeable


def test_a_file_appears_whole_or_not_at_all(either):
    default_storage.save("a/file", ContentFile(b"old"))
    with pytest.raises(KeyboardInterrupt), storage.writing("a/file") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    with storage.writing("a/file") as file:
        file.write(b"new")
        file.flush()
        assert content_of("a/file") == b"old"
    assert content_of("a/file") == b"new"
    assert (list(storage.walk("a")), list(storage.walk("partial"))) == (["a/file"], [])


def test_removing_a_folder_spares_those_whose_names_start_alike(either):
    for name in "d/1/a", "d/1/deep/b", "d/10/a", "d/10/b", "d/10/deep/c":
        storage.save_cache(name, name)
    storage.remove_all("d/1")
    storage.remove_all("d/none")
    storage.save_cache("d/10/b", "again", alone=True)
    assert sorted(storage.walk("d")) == ["d/10/b", "d/10/deep/c"]
    assert (storage.names_in("d/10"), storage.names_in("d/1")) == (["b"], [])
    with pytest.raises(FileNotFoundError):
        default_storage.open("d/1/a")


def test_many_files_are_kept_and_read_back_in_order(either):
    files = {f"a/{n}": bytes([n]) for n in range(40)}
    storage.keep(files)
    assert list(storage.for_each(content_of, iter(files))) == list(files.values())
    with pytest.raises(FileNotFoundError):
        list(storage.for_each(content_of, [*files, "a/missing"]))
    storage.probe()


@pytest.mark.long
def test_requests_to_a_bucket_do_not_wait_for_each_other(bucket):
    together = threading.Barrier(8, timeout=30)
    assert len(set(storage.for_each(lambda name: together.wait(), "abcdefgh"))) == 8


def test_images_and_their_folders_are_on_the_disk_before_their_import_is_complete(
    owner, work, settings, monkeypatch
):
    dataset, flushed, commit = owner.create("image"), set(), Import.save
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.add(os.fstat(descriptor).st_ino))
    root, unflushed = Path(settings.MEDIA_ROOT), []

    def save(origin, **options):
        if origin.sequence and not unflushed:
            there = [path for path in root.rglob("*") if path.name != "partial"]
            unflushed.append([path for path in there if path.stat().st_ino not in flushed])
        commit(origin, **options)

    monkeypatch.setattr(Import, "save", save)
    dataset.load(work, zipped({"1.jpg": image("red", "JPEG", (600, 400)), "2.png": image()}))
    assert unflushed == [[]] and Item.objects.count() == 2


def test_a_stored_file_can_be_read_by_path(either):
    default_storage.save("uploads/a", ContentFile(b"rows"))
    assert storage.local_file("uploads/a").read_bytes() == b"rows"
    assert content_of("uploads/a") == b"rows"


@pytest.mark.parametrize("save", [storage.save_cache, default_storage.save])
def test_a_disk_that_takes_no_more_leaves_no_half_file(folder, save):
    storage.save_cache("a/file", "old")
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, usual[1]))
    try:
        with pytest.raises(OSError) as failure:
            save("a/file", ContentFile(bytes(200_000)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        signal.signal(signal.SIGXFSZ, handler)
    assert failure.value.errno == errno.EFBIG
    assert [path.name for path in folder.rglob("*") if path.is_file()] == ["file"]
    assert storage.load_cache("a/file") == "old"


def test_the_next_write_removes_what_a_killed_writer_left(folder):
    (folder / "partial").mkdir()
    for name, age in {"killed": 3600, "busy": 1}.items():
        (folder / "partial" / name).touch()
        os.utime(folder / "partial" / name, (time.time() - age,) * 2)
    storage.save_cache("a/file", 1)
    assert storage.names_in("partial") == ["busy"]


@pytest.mark.long
def test_objects_are_private_and_their_local_copies_go(bucket):
    default_storage.save("uploads/a", ContentFile(b"rows"))
    assert requests.get(f"{bucket}/uploads/a", timeout=30).status_code == 403
    with pytest.raises(NotImplementedError):
        default_storage.url("uploads/a")
    copy = storage.local_file("uploads/a")
    path = Path(copy)
    assert path.exists()
    del copy
    gc.collect()
    assert not path.exists()


@pytest.mark.long
def test_a_bucket_that_is_out_of_reach_is_not_taken_for_a_lost_cache(settings, s3_url, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    for url in f"http://127.0.0.1:{free_port()}/files", f"{s3_url}-misspelt":
        use_bucket(settings, url)
        with pytest.raises(ConnectionError, match="S3"):
            storage.load_cache("a/cache")
        with pytest.raises(ConnectionError, match="S3"):
            storage.save_cache("a/cache", 1)
        with pytest.raises(ConnectionError, match="S3"):
            storage.probe()
