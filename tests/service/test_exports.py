import json
import random
import re

import numpy as np
import pytest

from labeling.files.values import as_text
from labeling.models import Dataset, Item, Query
from labeling.services import exports, imports, jobs
from labeling.services.suggestions import store_suggestions
from tests.files.samples import json_lines

FORMATS = exports.formats_for(Dataset(kind="text"))
PIECES = [
    *"'=+-@\t\r\n \",;|#1.\ufeff\u2028\x01é灯💡",
    "NA",
    "007",
    "_x0041_",
    "<r>",
    "</r>",
    "Total",
]
NAMES = ["a;b", "=c", "7", "confidence", "Suggestion", "data", "label_source", "file_name"]


def load(dataset, content, name, **fields):
    """Import without the round that follows."""
    job = dataset.upload(content, name, **fields)
    jobs.run(job["id"], imports.run_import)
    job = dataset.client.call("get", f"jobs/{job['id']}/")
    assert job["state"] == "done", job["error"]
    return job["report"]


def rows_of(dataset, path="export.jsonl"):
    return [json.loads(line) for line in dataset.call("get", path).splitlines()]


def as_texts(rows):
    return [{name: as_text(value) for name, value in row.items()} for row in rows]


def awkward_rows(rng):
    def text():
        return "".join(rng.choices(PIECES, k=rng.randrange(6)))

    makers = [
        text,
        lambda: rng.choice([0, -7, 10**15, 2**63, -(10**30)]),
        lambda: rng.choice([1.0, -0.0, 0.1 + 0.2, 1e-7, 1e22, rng.random()]),
        lambda: rng.choice([3, 2.5, None]),
        lambda: rng.choice([True, None, [], [0.5], {"z": text(), "a": [1]}, text(), 1]),
    ]
    columns = {name: rng.choice(makers) for name in rng.sample(NAMES, 3)}
    has_ids = rng.random() < 0.5
    for number in range(12):
        row = {"id": rng.choice([number, f"0{number}"])} if has_ids else {}
        row |= {"text": f"{text()}{number}{text()}"} | {n: make() for n, make in columns.items()}
        yield row | {"label": rng.choice([None, "0", "NA", "=a", "b, c", "'d"]) if number else "0"}


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.long) for n in range(3, 20))]
)
def test_every_export_imports_again_unchanged(owner, seed):
    first = owner.create("text")
    load(first, json_lines(awkward_rows(random.Random(seed))), "rows.jsonl")
    before = rows_of(first)
    for name in FORMATS:
        content = first.call("get", f"export.{name}?scope={exports.SCOPES[seed % 3]}")
        report = load(first, content, f"export.{name}")
        assert (report["added"], report["duplicates"], report["labelled"]) == (0, 12, 0), name
        load(second := owner.create("text"), content, f"export.{name}")
        after = rows_of(second)
        if seed % 3 == 2:
            after = [
                {n.replace("Suggestion_original", "Suggestion"): v for n, v in r.items()}
                for r in after
            ]
        assert as_texts(after) == as_texts(before), name
        if name in ("jsonl", "json", "label-studio"):
            assert after == before
    assert rows_of(first) == before


@pytest.fixture
def mixed(owner):
    """One item each: human, accepted, open, and open but under a blind query."""
    remote = owner.create("text", "ab")
    load(remote, "id,text,label\n1,w,a\n2,x,\n3,y,\n4,z,\n", "rows.csv")
    dataset = Dataset.objects.get(pk=remote.id)
    items, class_ids = (
        list(dataset.items.in_order()),
        [each.pk for each in dataset.classes.active()],
    )
    accepted = {"source": "accepted", "accepted_label": class_ids[1], "confidence": 0.99}
    Item.objects.filter(pk=items[1].pk).update(**accepted)
    groups = np.array([item.group for item in items])
    store_suggestions(dataset, groups, np.array(class_ids), np.tile([0.25, 0.75], (4, 1)))
    dataset.queries.create(item=items[3], group=groups[3], reason=Query.Reason.SPOT_CHECK)
    return remote


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        ("?scope=human", ["1,w,a,human,", "2,x,,,", "3,y,,,", "4,z,,,"]),
        ("", ["1,w,a,human,", "2,x,b,accepted,0.99", "3,y,,,", "4,z,,,"]),
        (
            "?scope=suggestions",
            ["1,w,a,human,,,", "2,x,b,accepted,0.99,,", "3,y,,,,b,0.75", "4,z,,,,,"],
        ),
    ],
)
def test_a_scope_shows_its_labels_and_no_suggestion_for_a_blind_query(mixed, query, lines):
    assert mixed.call("get", f"export.csv{query}").decode().splitlines()[1:] == lines


def test_an_accepted_label_is_withheld_while_an_audit_asks_someone_for_it(mixed):
    item = Item.objects.get(source="accepted")
    item.dataset.queries.create(item=item, group=item.group, reason=Query.Reason.AUDIT)
    assert mixed.export()[1]["label"] == "b"
    (query,) = [each for each in mixed.queries() if each["item"]["external_id"] == "2"]
    assert [*mixed.export()[1].values()] == ["2", "x", "", "", ""]
    mixed.client.answer(query, "a")
    assert mixed.export()[1]["label"] == "a"


@pytest.mark.parametrize("name", FORMATS)
def test_no_machine_label_comes_back_as_human(owner, mixed, name):
    load(second := owner.create("text"), mixed.call("get", f"export.{name}?scope=suggestions"), "x")
    assert [[*row.values()] for row in second.export()] == [
        ["1", "w", "a", "human", ""], *([n, t, "", "", ""] for n, t in ["2x", "3y", "4z"])
    ]  # fmt: skip


def test_label_studio_gets_machine_labels_as_predictions(mixed):
    tasks = json.loads(mixed.call("get", "export.label-studio?scope=suggestions"))
    result = {"from_name": "label", "to_name": "text", "type": "choices"}
    assert tasks[0]["data"] == {"id": "1", "text": "w"}
    assert tasks[0]["annotations"] == [{"result": [result | {"value": {"choices": ["a"]}}]}]
    assert [len(task["annotations"]) for task in tasks] == [1, 0, 0, 0]
    assert [(each["model_version"], each["score"]) for t in tasks for each in t["predictions"]] == [
        ("fewlabel-accepted", 0.99),
        ("fewlabel-suggestion", 0.75),
    ]


def test_an_export_that_cannot_be_made_is_refused_before_it_starts(texts):
    assert "Choose from: csv" in texts.call("get", "export.zip", status=400)["detail"]
    texts.call("get", "export.csv?scope=all", status=400)
    texts.send([{"data": {"text": "x" * 40_000}}])
    assert "Choose another format" in texts.call("get", "export.xlsx", status=413)["detail"]


def test_owners_export_every_answer_and_it_imports_again(owner, texts):
    helper = texts.join("helper", "reviewer")
    kept, undone, unclear = helper.queries(3)
    for query, label in [(kept, "a"), (undone, "b"), (unclear, None)]:
        helper.client.answer(query, label)
    helper.client.undo(undone)
    helper.call("get", "answers.csv", status=403)
    said = {row["id"]: row for row in rows_of(texts, "answers.jsonl")}
    rows = [said[query["item"]["external_id"]] for query in (kept, undone, unclear)]
    assert [
        (r["label"], r["answered_by"], r["answered_how"], bool(r["undone_at"])) for r in rows
    ] == [
        ("a", "helper", "blind", False),
        ("b", "helper", "blind", True),
        (None, "helper", "blind", False),
    ]
    content = texts.call("get", "answers.csv")
    assert load(texts, content, "answers.csv")["labelled"] == 0
    load(second := owner.create("text"), content, "answers.csv")
    (again,) = rows_of(second, "answers.jsonl")
    for column in ("id", "label", "answered_by", "answered_at"):
        assert again[column] == rows[0][column]


@pytest.mark.parametrize(
    ("kind", "name"), [*(("text", name) for name in FORMATS), ("image", "zip")]
)
def test_a_data_set_without_items_exports_a_file_without_rows(owner, kind, name):
    dataset = owner.create(kind, "ab")
    job = dataset.upload(dataset.call("get", f"export.{name}"), f"export.{name}")
    jobs.run(job["id"], imports.run_import)
    assert re.search("no rows|no items|is empty", owner.call("get", f"jobs/{job['id']}/")["error"])
