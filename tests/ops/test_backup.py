"""Backing up and restoring in one process. The real move is in tests/system/test_moving.py."""

import errno
import json
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connection, models

from labeling import storage
from labeling.backups import saving, tables
from labeling.backups.restoring import restore
from labeling.errors import BadInput
from labeling.models import Answer, Audit, Certificate, Dataset, Import, Item, Job, Token, User
from labeling.services import deletion, ingest, people, workers
from tests.files.samples import image, zipped
from tests.ops.commands import run
from tests.service.client import blobs
from tests.service.world import World

pytestmark = pytest.mark.django_db(transaction=True)


def all_rows():
    return {
        table: list(table._base_manager.order_by("pk").values()) for table in tables.kept_tables()
    }


def files_in(folder):
    return {name: storage.local_file(name).read_bytes() for name in storage.walk(folder)}


def elsewhere(action):
    """As another process would, on a connection of its own."""

    def act():
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor() as threads:
        return threads.submit(act).result()


def test_every_row_and_image_comes_back(texts, photos, file, start_afresh, settings, monkeypatch):
    monkeypatch.setattr("labeling.backups.restoring._resume", lambda: None)
    World(texts)
    pictures = f"datasets/{photos.id}/images"
    before, settings.SECRET_KEY = (all_rows(), files_in(pictures)), "the old key"
    assert run("backup", file) == ""
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    start_afresh()
    run("restore", file)
    assert (all_rows(), files_in(pictures)) == before and len(before[1]) > 2
    assert (settings.HOME / "secret_key").read_text() == "the old key"


def test_every_column_that_names_a_file_has_its_files_backed_up():
    fields = [field for table in tables.kept_tables() for field in table._meta.concrete_fields]
    named = {(each.model, each.name) for each in fields if isinstance(each, models.FileField)}
    assert named == {(Import, "file"), (Item, "image")}


def test_answers_given_during_a_backup_neither_wait_nor_enter_it(
    texts, owner, file, start_afresh, monkeypatch
):
    queries, read = texts.queries(20), tables.read_batches
    owner.answer(queries.pop(), "a")

    def read_after_an_answer(table):
        if queries:
            elsewhere(lambda: owner.answer(queries.pop(), "b"))
        return read(table)

    monkeypatch.setattr(tables, "read_batches", read_after_an_answer)
    run("backup", file)
    assert Answer.objects.count() > 15
    start_afresh()
    run("restore", file)
    assert (Answer.objects.count(), *texts.counts("human")) == (1, 1)


def test_ids_of_deleted_rows_and_used_links_do_not_return(texts, owner, file, start_afresh):
    gone = Dataset.objects.create(name="gone", kind="text").pk
    Dataset.objects.filter(pk=gone).delete()
    link = people.issue_token(user=owner.user, use=Token.Use.SIGN_IN)
    run("backup", file)
    start_afresh()
    run("restore", file)
    assert owner.create("text").id > gone
    assert people.redeem_sign_in_link(link) is None


def test_an_import_caught_half_done_is_finished_after_the_restore(
    texts, work, file, start_afresh, monkeypatch
):
    monkeypatch.setattr(ingest, "BATCH_ITEMS", 2)
    texts.upload("text\n" + "\n".join(f"new {n}" for n in range(5)))
    batches = ingest.Ingestion.batches

    def with_a_backup_in_between(*args):
        for number, batch in enumerate(batches(*args)):
            if number == 1 and not file.exists():
                elsewhere(lambda: run("backup", file))
            yield batch

    monkeypatch.setattr(ingest.Ingestion, "batches", with_a_backup_in_between)
    work()
    start_afresh()
    run("restore", file)
    assert (Item.objects.count(), *texts.counts("items")) == (22, 20)
    assert not Job.objects.filter(state=Job.State.RUNNING)
    work()
    assert (Item.objects.count(), *texts.counts("items")) == (25, 25)


def test_a_backup_starts_again_if_an_import_ends_and_takes_its_file(
    texts, work, file, start_afresh, monkeypatch
):
    texts.upload("text\nnew")
    add_files = saving._add_files

    def after_the_import(target):
        assert Import.objects.exists()
        elsewhere(work)
        return add_files(target)

    monkeypatch.setattr(saving, "_add_files", after_the_import)
    assert run("backup", file) == ""
    start_afresh()
    run("restore", file)
    assert texts.counts("items") == (21,)


def test_a_lost_image_is_named_and_the_rest_is_backed_up(photos, file):
    storage.remove(name := Item.objects.earliest("id").image.name)
    with pytest.raises(CommandError, match=name):
        run("backup", file)
    assert json.loads(zipfile.ZipFile(file).read("manifest.json"))["lost"] == [name]


def test_a_data_set_that_is_being_deleted_loses_nothing_and_stays_deleted(
    texts, photos, file, start_afresh, monkeypatch
):
    def killed(dataset):
        raise KeyboardInterrupt

    photos.upload(zipped({"3.png": image("blue")}))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(deletion, "_turn", killed)  # Its files are gone by then.
        photos.call("delete")
    run("backup", file)
    start_afresh()
    run("restore", file)
    photos.call("get", status=404)
    deletion.sweep()
    assert set(Item.objects.values_list("dataset", flat=True)) == {texts.id}


@pytest.mark.long
def test_an_audit_caught_half_done_ends_after_the_restore(owner, work, file, start_afresh):
    content, truth = blobs()
    dataset = owner.create("table", "abc")
    dataset.call("patch", "", {"method": "supervised"})
    dataset.load(work, content)
    dataset.label_until("auditing", truth, work)
    dataset.label(truth, 10)
    work()
    audit, before = Audit.objects.running().get(), dataset.state()["audit"]
    run("backup", file)
    start_afresh()
    run("restore", file)
    work()
    assert dataset.state()["audit"] == before
    dataset.label_until("done", truth, work)
    assert Certificate.objects.earliest("id").audit == audit


def test_a_backup_of_the_wrong_home_is_not_taken_for_a_good_one(file):
    with pytest.raises(CommandError, match="FEWLABEL_HOME"):
        run("backup", file)
    assert not file.exists()


def test_a_restore_waits_for_the_server_to_be_stopped(texts, file, start_afresh):
    run("backup", file)
    start_afresh()
    workers.report_alive("a", workers.CPU)
    with pytest.raises(CommandError, match="Stop this install's server"):
        run("restore", file)
    assert not User.objects.exists()


def test_nothing_is_overwritten_and_no_cache_is_inherited(photos, file, start_afresh):
    run("backup", file)
    with pytest.raises(CommandError, match="exists already"):
        run("backup", file)
    with pytest.raises(CommandError, match="overwrites nothing"):
        run("restore", file, "--reuse-files")
    start_afresh(files=False)
    pictures = files_in(f"datasets/{photos.id}/images")
    for number in photos.id, photos.id + 1:
        storage.save_cache(f"datasets/{number}/memory/0", "of another install")
    with pytest.raises(CommandError, match="--reuse-files"):
        run("restore", file)
    run("restore", file, "--reuse-files")
    assert files_in("datasets") == pictures


def test_a_backup_that_fails_leaves_no_file(texts, file, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(CommandError, match="No space"):
        run("backup", file)
    assert not list(file.parent.iterdir())


def test_a_cut_or_damaged_backup_changes_nothing(photos, file, start_afresh):
    run("backup", file)
    start_afresh()
    whole, members = file.read_bytes(), zipfile.ZipFile(file).infolist()
    # The last byte of each member, and the name of each in the directory.
    places = [each.header_offset - 1 for each in members[1:]]
    places += [whole.rindex(each.filename.encode()) for each in members]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    for damaged in [*flipped, b"", whole[: len(whole) // 2], whole[:-1], zipped({"a": "b"})]:
        file.write_bytes(damaged)
        with pytest.raises(BadInput, match="damaged or cut short"):
            restore(file)
    assert not User.objects.exists() and not files_in("datasets")


@pytest.mark.parametrize(
    ("change", "extra", "refusal"),
    [
        ({"format": 2}, [], "or a later version"),
        ({"migrations": ["9999_later"]}, [], "or a later version"),
        ({}, ["uploads/a", "uploads/../datasets/1/memory/0"], "neither an image nor an upload"),
    ],
)
def test_a_whole_but_unfit_backup_changes_nothing(
    texts, file, start_afresh, change, extra, refusal
):
    run("backup", file)
    start_afresh()
    with zipfile.ZipFile(file) as source:
        members = {name: source.read(name) for name in source.namelist()}
    manifest = json.loads(members.pop("manifest.json"))
    members |= dict.fromkeys(extra, b"")
    manifest |= change | {"members": list(members)}
    file.write_bytes(zipped(members | {"manifest.json": json.dumps(manifest)}))
    with pytest.raises(CommandError, match=refusal):
        run("restore", file)
    assert not User.objects.exists() and not default_storage.exists("uploads/a")
