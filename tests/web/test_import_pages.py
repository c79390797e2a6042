import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from labeling.models import Dataset, Import, User
from labeling.services import classes, imports, people
from tests.files.samples import image, zipped
from tests.web.reading import words

LABELLED = "id,text,label\na,Charged twice,billing\nb,Parcel lost,delivery\nc,Where is it,\n"
CONFIRM = {"confirm": "", "id_column": 0, "text_column": 1, "label_column": 2}
NEW = CONFIRM | {"name": "My tickets", "kind": "text"}


def upload(client, content, into=None, name="tickets.csv", encoding="utf-8"):
    address = reverse("add-file", args=[into.pk]) if into else reverse("new")
    file = SimpleUploadedFile(name, content.encode(encoding))
    return client.post(address, {"file": file}, follow=True)


def send(client, page, data):
    return client.post(page.request["PATH_INFO"], data, follow=True)


def class_names(dataset):
    return [each.name for each in dataset.classes.active()]


def test_home_without_data_sets_offers_the_upload(client, owner):
    assert 'type="file"' in client.get("/").text


def test_the_preview_shows_what_was_found_and_imports_nothing(client, owner):
    page = upload(client, LABELLED, encoding="utf-16")
    for fact in ["3 rows", "read as UTF-16", "2 in the file, on 2 labelled rows", "Parcel lost"]:
        assert fact in words(page)
    chosen = {field.name: field.value() for field in page.context["form"] if field.value()}
    columns = {"id_column": "0", "text_column": "1", "label_column": "2"}
    assert chosen == columns | {"name": "tickets", "kind": "text", "features": ["1"]}
    assert not Dataset.objects.exists()


def test_confirming_imports_in_the_background_with_found_and_typed_classes(client, owner, work):
    page = send(client, upload(client, LABELLED), NEW | {"classes": "other\r\n\r\n Billing"})
    assert "Importing tickets.csv" in words(page)
    work()
    dataset = Dataset.objects.get(name="My tickets")
    assert class_names(dataset) == ["billing", "delivery", "other"]
    assert (dataset.item_count, dataset.human_count) == (3, 2)
    assert "2 human 0 accepted 1 open" in words(client.get("/"))


def test_another_label_column_changes_the_preview(client, owner):
    page = upload(client, "id,text,topic\na,Charged twice,billing\nb,Parcel lost,delivery\n")
    assert "No labels were found" in words(page)
    page = send(client, page, {"kind": "text", "text_column": 1, "label_column": 2})
    assert page.context["classes"] == [("billing", 1), ("delivery", 1)]
    assert not Dataset.objects.exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.csv", "", "'empty.csv' is empty"),
        ("header.csv", "id,text\n", "a header but no rows"),
        ("ragged.csv", "id,text,label\n1,a,b,c\n2,d,e\n3,f,g\n", "Line 2"),
        ("broken.jsonl", '{"text": "a"}\n{"text": \n', "Line 2"),
    ],
)
def test_an_unreadable_file_is_refused_with_its_cause(client, owner, name, content, cause):
    assert cause in words(upload(client, content, name=name))
    assert not Import.objects.exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"label_column": "", "classes": ""}, "at least two classes"),
        ({"label_column": "", "classes": "one, two"}, "each on a line of its own"),
        ({"label_column": 1, "classes": "kept"}, "cannot be both text and label"),
        ({"classes": "x" * 300}, "characters long"),
    ],
)
def test_a_refused_confirmation_keeps_the_file_and_what_was_typed(client, owner, changes, cause):
    page = send(client, upload(client, LABELLED), NEW | changes)
    assert cause in words(page)
    assert 'value="My tickets"' in page.text
    assert f"{changes['classes']}</textarea>" in page.text
    assert not Dataset.objects.exists()
    assert "Importing tickets.csv" in words(send(client, page, NEW))


def test_a_fault_beyond_the_preview_is_reported_and_the_classes_stay(
    client, owner, work, monkeypatch
):
    monkeypatch.setattr("labeling.files.layout.SAMPLE_ROWS", 1)
    monkeypatch.setattr(imports, "PREVIEW_ROWS", 1)
    page = send(
        client, upload(client, LABELLED + "d,one,too,many\n"), NEW | {"classes": "delivery"}
    )
    work()
    overview = words(client.get(page.request["PATH_INFO"]))
    assert "The import failed and added nothing. Line 5" in overview
    assert "Import a file" in overview
    assert class_names(Dataset.objects.get()) == ["billing", "delivery"]


def test_a_new_class_in_an_added_file_needs_consent(client, tickets, work):
    page = upload(client, "id,text,label\nx,Reset my password,account\n", into=tickets)
    assert "The file brings 1 new class." in words(page)
    page = send(client, page, CONFIRM)
    assert "Unknown class 'account'" in words(page)
    work()
    assert class_names(tickets) == ["billing", "delivery"]
    send(client, page, CONFIRM | {"add_classes": "on"})
    work()
    assert class_names(tickets) == ["billing", "delivery", "account"]


def test_other_spellings_and_merged_names_are_no_new_classes(client, owner, tickets):
    (fees,) = classes.add_classes(user=owner, dataset=tickets, names=["fees"])
    classes.merge_class(user=owner, dataset=tickets, class_id=fees.pk, into="billing")
    page = upload(client, "id,text,label\nx,One more,Fees\ny,And this,DELIVERY\n", into=tickets)
    assert "new class" not in words(page)


def test_the_same_file_twice_adds_nothing_and_says_so(client, tickets, work):
    for _ in range(2):
        page = send(client, upload(client, LABELLED, into=tickets), CONFIRM)
        work()
    assert "0 new items, 3 known already" in words(client.get(page.request["PATH_INFO"]))


def test_a_waiting_file_is_its_uploaders_alone(client, owner):
    page = upload(client, LABELLED)
    client.force_login(people.create_user(name="second"))
    assert client.get(page.request["PATH_INFO"]).status_code == 404


def upload_bytes(client, content, name):
    return client.post(reverse("new"), {"file": SimpleUploadedFile(name, content)}, follow=True)


def test_an_unclear_encoding_is_asked_for_and_the_file_is_kept(client, owner, work):
    page = upload(client, "id,text,label\n1,Příliš,a\n2,pozdě,b\n", encoding="cp1250")
    assert "State the encoding" in words(page) and 'name="confirm"' not in page.text
    address = page.request["PATH_INFO"] + "?encoding=cp1250"
    assert "Příliš" in words(client.get(address))
    client.post(address, NEW)
    work()
    assert Dataset.objects.get().items.first().data == {"text": "Příliš"}


@pytest.mark.parametrize(
    ("choices", "features"),
    [
        ({"kind": "text", "more_text": [3], "features": [4]}, ["text", "note"]),
        ({"kind": "table", "more_text": [3], "features": [1, 2, 4]}, ["text", "n"]),
    ],
)
def test_the_ticked_columns_are_learned_from(client, owner, work, choices, features):
    send(client, upload(client, "id,text,label,note,n\n1,x,a,y,5\n2,z,b,w,6\n"), NEW | choices)
    work()
    assert Dataset.objects.get().columns_with("feature") == features


def test_images_are_previewed_for_their_uploader_and_become_a_data_set(client, owner, work):
    page = upload_bytes(client, zipped({"cat/1.png": image(), "dog/1.png": image("blue")}), "a.zip")
    assert "2 images" in words(page)
    picture = reverse("preview-picture", args=[Import.objects.get().pk, 1])
    assert client.get(picture).content == image("blue")
    stranger = Client()
    stranger.force_login(people.create_user(name="second"))
    assert stranger.get(picture).status_code == 404
    send(client, page, {"confirm": "", "name": "Pets", "id_column": 0, "label_column": 1})
    work()
    dataset = Dataset.objects.get()
    assert (dataset.kind, dataset.human_count, class_names(dataset)) == ("image", 2, ["cat", "dog"])


def test_the_export_page_downloads_what_was_chosen(client, tickets):
    address = reverse("export-page", args=[tickets.pk])
    assert "Label Studio" in words(client.get(address))
    reply = client.get(address, {"scope": "suggestions", "file_format": "csv"})
    assert reply.getvalue().splitlines()[0].endswith(b",suggestion,suggestion_confidence")
    refused = client.get(address, {"scope": "human", "file_format": "zip"})
    assert "There is no format 'zip'" in words(refused)


def test_a_guest_is_not_offered_a_new_data_set(client, owner):
    User.objects.update(is_guest=True)
    assert "Drop a file" not in words(client.get("/"))
    assert client.get(reverse("new")).status_code == 403
