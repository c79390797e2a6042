import json

import pytest

from labeling.models import Answer, Dataset, Import, Item, LabelClass
from labeling.services import imports, ingest

TICKETS = "id,text,zip,label\n007,NA,01234,Billing\n7,late,,delivery\n8,late,00501,\n9,=1+1,1,\n"


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(ingest, "BATCH_ITEMS", 2)


def test_values_come_back_as_typed_with_labels_filled_in_place(owner, work):
    dataset = owner.create("text")
    report = dataset.load(work, TICKETS)["report"]
    assert report == {"added": 4, "duplicates": 0, "labelled": 2, "identical": 1}
    assert dataset.call("get", "export.csv").decode().splitlines() == [
        "id,text,zip,label,label_source,confidence",
        "007,NA,01234,Billing,human,",
        "7,late,,delivery,human,",
        "8,late,00501,delivery,human,",
        "9,'=1+1,1,,,",
    ]


def test_json_values_keep_their_types(owner, work):
    rows = [{"id": 1, "size": 2.5, "tags": ["x"]}, {"id": 2, "size": None, "tags": {"k": True}}]
    dataset = owner.create("table", "ab")
    dataset.load(work, "\n".join(map(json.dumps, rows)), "rows.jsonl")
    exported = [json.loads(line) for line in dataset.call("get", "export.jsonl").splitlines()]
    assert exported == [
        row | dict.fromkeys(["label", "label_source", "confidence"]) for row in rows
    ]


@pytest.mark.parametrize("content", [TICKETS, "text,confidence\nsame,1\nsame,1\nother,2\n"])
@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
def test_a_file_or_its_export_adds_nothing_the_second_time(owner, work, content, file_format):
    dataset = owner.create("text")
    rows = dataset.load(work, content)["report"]["added"]
    before = dataset.export()
    assert rows == len(before) == content.count("\n") - 1
    for again, name in [
        (content, "rows.csv"),
        (dataset.call("get", f"export.{file_format}"), f"rows.{file_format}"),
    ]:
        report = dataset.load(work, again, name)["report"]
        assert (report["added"], report["duplicates"], report["labelled"]) == (0, rows, 0)
    assert dataset.export() == before


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "rows.csv", "empty"),
        ("id,text\n1,a\n2,b\n3,c\n4,d,e\n", "rows.csv", "Line 5"),
        ('{"text": "a"}\n{"text": "b"}\n{"text": "c\n', "rows.jsonl", "Line 3"),
        ("text,label\nx,a\ny,b\nz,c\n", "rows.csv", "Line 4: Unknown class 'c'"),
        ("id,text\n1,a\n2,b\n1,c\n", "rows.csv", "Line 4: the id '1' is already in use"),
        ("id,text\nn,new\nm,newer\nt3,changed\n", "rows.csv", "Line 4: the id 't3'"),
        ("id,text,label\n1,x,a\n2,y,a\n1,x,b\n", "rows.csv", "Line 4: the id '1' comes twice"),
        ('{"text": "a", "label": {"a": 1}}\n', "rows.jsonl", "Line 1: The label"),
    ],
)
def test_a_bad_file_names_its_cause_and_leaves_nothing(
    texts, work, small_chunks, content, name, cause
):
    before = texts.export()
    job = texts.load(work, content, name)
    assert job["state"] == "failed"
    assert cause in job["error"]
    assert texts.export() == before
    assert (Item.objects.count(), Answer.objects.count()) == (20, 0)
    assert not Import.objects.exclude(file="").exists()


def test_a_failed_import_leaves_no_class_behind(owner, work, small_chunks):
    owner.create("text").load(work, "text,label\nx,a\ny,b\nz,c,d\n")
    assert not LabelClass.objects.exists()


def test_an_import_is_invisible_until_it_is_complete(texts, work, small_chunks, monkeypatch):
    commit, seen = ingest.Ingestion.commit, []

    def look_then_commit(self, columns):
        state = texts.state()
        seen.extend(
            [state["counts"], state["classes"], len(texts.export()), len(texts.queries(50))]
        )
        return commit(self, columns)

    before = texts.state()["counts"]
    monkeypatch.setattr(ingest.Ingestion, "commit", look_then_commit)
    texts.load(work, "id,text,label\nt0,text 0,a\nx,new,c\ny,newer,\n", add_classes=True)
    assert seen == [before, ["a", "b"], 20, 20]
    assert texts.counts("items", "human") == (22, 2)
    assert texts.state()["classes"] == ["a", "b", "c"]


@pytest.mark.parametrize("locks", [2, 3, 4])
def test_an_import_that_is_called_off_between_two_writes_writes_no_more(
    texts, work, small_chunks, monkeypatch, locks
):
    job = texts.upload("id,text\n1,a\n2,b\n3,c\n")
    locked, turns = imports.ingesting, iter(range(1, 9))

    def call_off_then_lock(dataset):
        if next(turns) == locks:
            imports.abandon_import(Import.objects.get(job=job["id"]))
        return locked(dataset)

    monkeypatch.setattr(imports, "ingesting", call_off_then_lock)
    work()
    assert texts.client.call("get", f"jobs/{job['id']}/")["state"] == "failed"
    assert (Item.objects.count(), texts.counts("items")) == (20, (20,))


def test_a_later_file_may_spell_and_order_its_columns_differently(owner, work):
    dataset = owner.create("table", "ab")
    dataset.load(work, "id,Size,colour\n1,5,red\n")
    dataset.load(work, "COLOUR,size,ID,Label\nblue,7,2,B\n")
    assert [list(row.values())[:4] for row in dataset.export()] == [
        ["1", "5", "red", ""],
        ["2", "7", "blue", "b"],
    ]
    assert "no column 'Size'" in dataset.load(work, "id,colour\n3,red\n")["error"]


def test_identical_rows_keep_the_different_labels_they_came_with(owner, work):
    dataset = owner.create("text")
    dataset.load(work, "id,text,label\n1,same,a\n2,same,b\n")
    dataset.load(work, "id,text\n3,same\n")
    assert [row["label"] for row in dataset.export()] == ["a", "b", "b"]


def test_an_accepted_label_in_an_export_does_not_come_back_as_human(owner, work):
    dataset = owner.create("text", "ab")
    dataset.load(work, "text,label,label_source,confidence\nx,a,human,\ny,b,accepted,0.99\n")
    assert [row["label"] for row in dataset.export()] == ["a", ""]


def test_items_sent_twice_are_stored_once(texts):
    item = {"external_id": 5, "data": {"text": "new", "id": "mine", "label": "own"}, "label": "A"}
    assert texts.send([item], status=201)["added"] == 1
    assert texts.send([item], status=200)["duplicates"] == 1
    assert texts.export()[-1] == {
        "id": "5",
        "text": "new",
        "id_original": "mine",
        "label_original": "own",
        "label": "a",
        "label_source": "human",
        "confidence": "",
    }


@pytest.mark.parametrize(
    ("bad", "status", "cause"),
    [
        ({"external_id": "t1", "data": {"text": "changed"}}, 409, "different data"),
        ({"data": {"text": "x"}, "label": "c"}, 400, "Unknown class 'c'"),
        ({"data": {"body": "x"}}, 400, "no 'text'"),
        ({"data": {"text": "x\0"}}, 400, "NUL"),
        ({"data": "x"}, 400, '"data"'),
        ({"text": "x", "data": {"text": "x"}}, 400, "unknown field 'text'"),
    ],
)
def test_one_bad_item_refuses_the_whole_batch(texts, bad, status, cause):
    detail = texts.send([{"data": {"text": "fine"}}, bad], status=status)["detail"]
    assert detail.startswith("Item 2") and cause in detail
    assert texts.counts("items") == (20,)


def test_importing_a_file_again_does_not_undo_a_correction(owner, work):
    dataset = owner.create("text", "ab")
    dataset.load(work, "id,text,label\n1,x,a\n")
    dataset.send([{"external_id": 1, "data": {"text": "x"}, "label": "b"}])
    dataset.load(work, "id,text,label\n1,x,a\n")
    assert dataset.export()[0]["label"] == "b"


def test_another_column_becomes_the_text_only_when_it_is_named(texts, work):
    assert "no 'text'" in texts.send([{"data": {"customer": "Bob"}}], status=400)["detail"]
    assert "which column has the text" in texts.load(work, "Message\nIt is late\n")["error"]
    texts.load(work, "Message\nIt is late\n", text_column="message")
    assert texts.export()[-1]["text"] == "It is late"


def test_a_first_batch_of_one_item_does_not_make_a_column_an_id(owner):
    dataset = owner.create("table", ["0", "1"])
    dataset.send([{"data": {"store_id": 1, "size": 2}, "label": 1.0}])
    dataset.send([{"data": {"store_id": 2, "size": 2}}])
    assert [row["label"] for row in dataset.export()] == ["1", ""]


def test_an_accepted_label_far_down_a_trimmed_export_is_not_human(owner, work):
    dataset = owner.create("text", "ab")
    rows = [f"text {n},a,human" for n in range(1200)]
    dataset.load(work, "\n".join(["text,label,label_source", *rows, "last,b,accepted"]))
    assert dataset.counts("human", "open") == (1200, 1)


def test_a_batch_may_be_json_lines_and_is_safe_to_retry(texts):
    def send(content, status):
        return texts.send(content, status=status, content_type="application/x-ndjson")

    lines = '{"data": {"text": "é"}, "label": "a"}\r\n\r\n{"data": {"text": "é"}}\n'.encode()
    assert send(lines, 201)["added"] == 2
    assert send(lines, 200) == {"added": 0, "duplicates": 2, "labelled": 0, "identical": 0}
    assert send(lines + b'{"data": \n', 400)["detail"].startswith("Line 4 is not valid JSON")
    assert "Line 1" in send(b'{"data": {"text": "\xff"}}', 400)["detail"]
    assert "empty" in send(b"\n", 400)["detail"]
    assert texts.counts("items", "human") == (22, 2)


def roles(dataset):
    return {each["name"]: each["role"] for each in Dataset.objects.get(pk=dataset.id).columns}


def test_several_text_columns_form_one_item_in_every_later_file(owner, work):
    dataset = owner.create("text", "ab")
    content = "subject,shop,body,label\nDim,1,It is,a\nDim,2,Is it,\n"
    dataset.load(work, content, text_column=["body", "subject"])
    dataset.load(work, "BODY,Subject\nIt is,Dim\n")
    assert [row["label"] for row in dataset.export()] == ["a", "", "a"]
    assert roles(dataset) == {
        "subject": "feature",
        "shop": "extra",
        "body": "feature",
        "label": "label",
    }
    refused = dataset.load(work, content, text_column="shop")["error"]
    assert "learns from 'subject', 'body', not from 'shop'" in refused


def test_only_the_chosen_columns_of_a_table_are_features(owner, work):
    dataset = owner.create("table", "ab")
    report = dataset.load(work, "x,y,z\n1,2,3\n1,9,3\n", feature_columns=["x", "z"])["report"]
    assert (roles(dataset), report["identical"]) == (
        {"x": "feature", "y": "extra", "z": "feature"},
        1,
    )


def test_every_item_needs_a_vector_of_the_first_ones_length(owner, work):
    dataset = owner.create("text", "ab")
    report = dataset.load(work, "text,v\nx,1 2\nx,3 4\n", vector_column="v")["report"]
    assert (roles(dataset), report["identical"]) == ({"text": "feature", "v": "vector"}, 0)
    assert dataset.send([{"data": {"text": "y", "v": [0, 0.5]}}])["added"] == 1
    assert (
        "Line 2: The vector 'v' has 3 numbers, not 2"
        in dataset.load(work, "text,v\nz,1 2 3")["error"]
    )
    assert "no column 'v'" in dataset.load(work, "text\nz\n")["error"]
    assert (
        "Item 1: Every item needs" in dataset.send([{"data": {"text": "z"}}], status=400)["detail"]
    )


def test_the_encoding_can_be_stated_when_the_import_asks_for_it(texts, work):
    content = "text\nLamba değişmedi\n".encode("cp1254")
    assert "State the encoding" in texts.load(work, content)["error"]
    assert "notes" not in texts.load(work, content, encoding="cp1254")["report"]
    assert texts.export()[-1]["text"] == "Lamba değişmedi"


def test_the_report_names_an_encoding_that_was_detected(texts, work):
    report = texts.load(work, "text\nJe n'ai pas reçu ma lampe\n".encode("cp1252"))["report"]
    assert report["notes"] == [
        "The file is not UTF-8, and was read as Windows-1252 (Western), which gives 'reçu'."
    ]


@pytest.mark.parametrize("few", [1, 100])
def test_a_new_row_takes_the_label_of_an_identical_earlier_one(owner, work, monkeypatch, few):
    monkeypatch.setattr("labeling.services.imported_answers.FEW_GROUPS", few)
    dataset = owner.create("text", "ab")
    dataset.load(work, "id,text,label\n1,same,a\n2,other,b\n3,open,\n")
    dataset.load(work, "id,text,label\n4,same,\n5,new,\n6,open,b\n")
    assert [row["label"] for row in dataset.export()] == ["a", "b", "b", "a", "", "b"]
    assert dataset.counts("items", "human") == (6, 5)
