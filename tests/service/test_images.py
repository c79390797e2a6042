import base64
import csv
import io
import zipfile

import numpy as np
import pytest
from django.core.management import call_command
from PIL import Image

from labeling import limits
from labeling.models import Item
from labeling.services import images, ingest
from tests.files.samples import image, npz, zipped
from tests.service.client import Client

PHOTOS = {
    "cat/1.jpg": image("red", "JPEG", (600, 400)),
    "dog/1.png": image("blue"),
    "2.webp": image("green", "WEBP"),
}


@pytest.fixture
def photos(owner, work):
    dataset = owner.create("image")
    dataset.report = dataset.load(work, zipped(PHOTOS | {"dog/torn.png": b"\x89PNG"}))["report"]
    return dataset


@pytest.fixture
def stored(settings):
    def files():
        found = (path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file())
        return {path for path in found if {"images", "uploads"} & set(path.parts)}

    return files


def labels(dataset):
    return {row["id"]: row["label"] for row in dataset.export()}


def test_a_damaged_image_is_named_and_the_others_come_in(photos):
    assert labels(photos) == {"2.webp": "", "cat/1.jpg": "cat", "dog/1.png": "dog"}
    assert photos.report["unreadable"] == ["dog/torn.png"]
    assert "'dog/torn.png'" in photos.report["notes"][0]


def test_the_same_images_again_add_no_item_and_no_file(photos, work, stored):
    before = stored()
    assert photos.load(work, zipped(PHOTOS))["report"]["duplicates"] == 3
    assert stored() == before


def test_another_photo_under_a_used_name_is_another_item(photos, work):
    assert photos.load(work, zipped({"2.webp": image("white")}))["report"]["added"] == 1


def test_a_failed_import_leaves_no_file(photos, work, stored, monkeypatch):
    monkeypatch.setattr(ingest, "BATCH_ITEMS", 1)
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 100)
    before = stored()
    job = photos.load(work, zipped({"a.png": image("white"), "b.png": image(size=(11, 10))}))
    assert job["error"].startswith("'b.png': The image has 11 x 10 pixels")
    assert (stored(), Item.objects.count()) == (before, 3)


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("text", zipped(PHOTOS), "These are images"),
        ("image", "text\nx\n", "takes a folder"),
        ("image", zipped({"a.png": b""}), "No image is a whole JPEG, PNG or WebP file: 'a.png'"),
    ],
    ids=["images as text", "text as images", "all damaged"],
)
def test_a_file_without_anything_for_this_data_set_is_refused(owner, work, kind, content, cause):
    assert cause in owner.create(kind).load(work, content)["error"]


def test_images_are_served_to_members_only_and_by_their_content(owner, photos, work):
    photos.load(work, zipped({"page.html.jpg": image("white") + b"<script></script>"}))
    member, stranger = photos.join("member").client, Client("stranger")
    large, disguised = (Item.objects.get(external_id=n).pk for n in ("cat/1.jpg", "page.html.jpg"))
    assert member.call("get", f"items/{large}/image") == PHOTOS["cat/1.jpg"]
    assert Image.open(io.BytesIO(member.call("get", f"items/{large}/thumbnail"))).width == 256
    for view in ("image", "thumbnail"):
        reply = member.http.get(f"/api/v1/items/{disguised}/{view}")
        assert (reply["Content-Type"], reply["X-Content-Type-Options"]) == ("image/png", "nosniff")
        assert reply.getvalue().startswith(b"\x89PNG")
        stranger.call("get", f"items/{disguised}/{view}", status=404)


def test_a_data_set_that_is_deleted_during_an_import_leaves_no_file(
    owner, work, stored, monkeypatch
):
    dataset, store = owner.create("image"), images.store_pictures

    def delete_then_store(*arguments):
        monkeypatch.undo()
        dataset.call("delete")
        return store(*arguments)

    monkeypatch.setattr(images, "store_pictures", delete_then_store)
    dataset.upload(zipped(PHOTOS))
    work()
    assert not stored()


def test_images_may_be_sent_in_a_batch(owner, stored):
    dataset = owner.create("image", "ab")
    item = {"external_id": 1, "image": base64.b64encode(image()).decode(), "label": "a"}
    assert "Unknown class" in dataset.send([item | {"label": "c"}], status=400)["detail"]
    assert "Item 1: The image is" in dataset.send([item | {"image": "AAAA"}], status=400)["detail"]
    assert 'needs an "image"' in dataset.send([{"data": {"a": 1}}], status=400)["detail"]
    assert not stored()
    assert [dataset.send([item])["added"] for _ in range(2)] == [1, 0]
    assert len(stored()) == 1


def test_the_classes_of_an_npz_come_along_without_any_label(owner, work):
    dataset = owner.create("image")
    dataset.load(work, npz(images=np.zeros((2, 4, 4), np.uint8), classes=["z", "a"]))
    assert (dataset.state()["classes"], labels(dataset)) == (["z", "a"], {"0": "", "1": ""})


def test_the_image_folder_has_safe_names_and_imports_again_unchanged(owner, work):
    names = ["../up", "A/B", "a\\b", "unlabelled", ".hidden", "train", ""]
    files = {f"{n}/same.png": image((n, 0, 0)) for n in range(len(names))}
    rows = [f"{path},{name},=0{n}" for n, (path, name) in enumerate(zip(files, names, strict=True))]
    first, second = owner.create("image"), owner.create("image")
    first.load(work, zipped(files | {"metadata.csv": "\n".join(["file_name,label,lens", *rows])}))
    content = first.call("get", "export.zip")
    archive = zipfile.ZipFile(io.BytesIO(content))
    listed = list(csv.DictReader(io.StringIO(archive.read("metadata.csv").decode())))
    assert {row["id"]: archive.read(row["file_name"]) for row in listed} == files
    assert all(row["file_name"].count("/") == 1 and ".." not in row["file_name"] for row in listed)
    assert len({row["file_name"].lower().partition("/")[0] for row in listed}) == len(names)
    assert first.load(work, content)["report"]["duplicates"] == len(names)
    second.load(work, content)
    assert second.export() == first.export()


@pytest.mark.django_db
def test_the_command_imports_a_folder_and_names_what_it_left_out(tmp_path, stored):
    for path, content in (PHOTOS | {"cat/torn.jpg": b""}).items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(content)
    call_command("import", "photos", str(tmp_path), stdout=(printed := io.StringIO()))
    assert "3 items added, 0 already there, 2 labelled" in printed.getvalue()
    assert "'cat/torn.jpg'" in printed.getvalue()
    assert len(stored()) == 4
