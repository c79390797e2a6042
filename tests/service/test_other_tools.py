"""Exports of Label Studio, doccano and Prodigy, in the shapes that those tools write."""

import csv
import io
import json

import pytest

from labeling.models import Answer
from tests.files.samples import json_lines, zipped

MAY = "2031-05-01T09:30:00+00:00"


@pytest.fixture
def load(owner, work):
    def load_into_new(content, name, classes=(), **fields):
        """Each text's label, the answers by text and author, and the report."""
        dataset = owner.create("text", classes)
        job = dataset.load(work, content, name, **fields)
        assert job["state"] == "done", job["error"]
        again = dataset.load(work, content, name, **fields)["report"]
        assert (again["added"], again["labelled"]) == (0, 0)
        rows = [json.loads(line) for line in dataset.call("get", "export.jsonl").splitlines()]
        said = [json.loads(line) for line in dataset.call("get", "answers.jsonl").splitlines()]
        return rows, said, job["report"]

    return load_into_new


def pairs(rows, *columns):
    return [tuple(row[name] for name in columns) for row in rows]


def annotation(user, *choices, **more):
    result = [{"from_name": "topic", "type": "choices", "value": {"choices": list(choices)}}]
    made = {"completed_by": user, "created_at": MAY.replace("+00:00", "Z")}
    return made | {"result": result if choices else []} | more


ANNOTATIONS = {
    "agreed": [annotation(2, "dim, too")],
    "disputed": [annotation(2, "hot"), annotation(3, "dim, too"), annotation(4, "hot")],
    "several": [annotation(2, "hot", "cold")],
    "nothing chosen": [annotation(3)],
    "untouched": [],
}


def tasks():
    made = [
        {"id": number, "data": {"text": text, "ref": f"0{number}"}, "annotations": annotations}
        for number, (text, annotations) in enumerate(ANNOTATIONS.items())
    ]
    made[-1]["predictions"] = [annotation(None, "cold")]
    made[-1]["annotations"] = [annotation(2, "cold", was_cancelled=True)]
    return json.dumps(made)


def flat_rows():
    for number, (text, annotations) in enumerate(ANNOTATIONS.items()):
        for each in annotations or [{"result": []}]:
            row = {"text": text, "ref": f"0{number}", "id": number}
            for result in each["result"]:
                chosen = result["value"]["choices"]
                row["topic"] = chosen[0] if len(chosen) == 1 else result["value"]
            user, time = each.get("completed_by"), each.get("created_at")
            yield row | {
                "annotator": user,
                "annotation_id": user,
                "created_at": time,
                "lead_time": 1,
            }


def flat_csv():
    file = io.StringIO()
    writer = csv.DictWriter(file, sorted(next(flat_rows())))
    writer.writeheader()
    for row in flat_rows():
        writer.writerow({k: json.dumps(v) if isinstance(v, dict) else v for k, v in row.items()})
    return file.getvalue()


@pytest.mark.parametrize("content", [tasks(), json.dumps([*flat_rows()]), flat_csv()], ids="jmc")
def test_label_studio_keeps_who_said_what_and_makes_no_label_of_a_skip(load, content):
    rows, said, report = load(content, "export")
    assert set(rows[0]) == {"id", "text", "ref", "topic", "label_source", "confidence"}
    assert pairs(rows, "ref", "topic") == [
        ("00", "dim, too"), ("01", "hot"), ("02", None), ("03", None), ("04", None)
    ]  # fmt: skip
    assert pairs(said, "text", "answered_by", "topic", "answered_at") == [
        ("agreed", "Label Studio user 2", "dim, too", MAY),
        ("disputed", "Label Studio user 2", "hot", MAY),
        ("disputed", "Label Studio user 3", "dim, too", MAY),
        ("disputed", "Label Studio user 4", "hot", MAY),
    ]
    assert (report["labelled"], report["several_labels"]) == (2, 1)


def retyped(content):
    header, _, rows = content.partition("\n")
    return f"{header.upper()}\n{rows}"


def test_label_studios_csv_may_have_its_header_in_another_case(load):
    rows, said, _ = load(retyped(flat_csv()), "export.csv")
    assert [row["TOPIC"] for row in rows] == ["dim, too", "hot", None, None, None]
    assert pairs(said, "answered_by", "answered_at")[0] == ("Label Studio user 2", MAY)


FLAT = "annotation_id,annotator,lead_time,"


@pytest.mark.parametrize(
    "content",
    [
        FLAT + "text,label,was_cancelled\n1,1,1,x,a,False\n2,1,1,y,a,True\n",
        "id,text,label,Comments\n1,x,a,\n2,y,a#b,\n",
        "text,label,answer,_input_hash\nx,a,accept,1\ny,a,reject,2\n",
        "text,label,answer\nx,a,accept\ny,a,ignore\n",
        "text,label,item_number,answered_by,answered_at,answered_how,undone_at\n"
        f"x,a,1,one,{MAY},blind,\ny,a,2,one,{MAY},blind,{MAY}\n",
    ],
    ids=["skip", "two labels", "rejection", "no hash", "undone"],
)
def test_what_was_no_label_does_not_become_one_under_a_retyped_header(load, content):
    assert pairs(load(retyped(content), "x.csv")[0], "TEXT", "label_source") == [
        ("x", "human"),
        ("y", None),
    ]


def test_label_studios_rows_without_an_id_stay_items_of_their_own(load):
    content = FLAT + "review,label\n1,1,1,Too dim,a\n2,2,1,Too dim,a\n3,1,1,Too hot,b\n"
    assert pairs(load(content, "x.csv")[0], "review", "label") == [
        ("Too dim", "a"),
        ("Too hot", "b"),
    ]


def test_the_report_says_when_another_column_could_be_the_label(load):
    report = load(FLAT + "id,text,label,mood\n1,1,1,1,x,a,up\n2,1,1,2,y,a,up\n", "x.csv")[2]
    assert report["notes"] == ["The labels were taken from 'label', not 'mood'."]


def test_a_name_from_another_tool_is_not_the_account_of_that_name(load, owner):
    task = {"data": {"text": "x"}, "annotations": [annotation({"id": 1, "email": "owner"}, "a")]}
    assert load(json.dumps([task]), "x.json")[1][0]["answered_by"] == "owner"
    assert Answer.objects.get().author is None


def test_which_of_two_possible_label_columns_is_meant_is_asked(owner, work, load):
    rows = [row | {"shop": "north"} for row in flat_rows() if row["id"] in (0, 3)]
    content = json.dumps([row | {"topic": "hot"} for row in rows])
    assert "may be in 'topic', 'shop'" in owner.create("text").load(work, content)["error"]
    assert load(content, "x.json", label_column="topic")[0][0]["topic"] == "hot"


@pytest.mark.parametrize("name", ["all.csv", "all.jsonl"])
def test_doccano_rows_with_several_labels_come_in_unlabelled(load, name):
    labels = [["hot"], ["hot", "dim"], [], ["C#"], ["F#m"]]
    rows = [
        {"id": n, "text": f"t{n}", "label": each, "Comments": []} for n, each in enumerate(labels)
    ]
    lines = [f"{row['id']},{row['text']},{'#'.join(row['label'])}," for row in rows]
    content = "\n".join(["id,text,label,Comments", *lines]) if "csv" in name else json_lines(rows)
    rows, _, report = load(content, name, classes=["hot", "dim", "C#", "F#m"])
    assert [row["label"] for row in rows] == ["hot", None, None, "C#", "F#m"]
    assert report["notes"] == ["1 row has several labels and came in unlabelled."]


def test_doccanos_file_for_each_person_makes_one_item_of_each_id(load):
    def file(*labels, note=()):
        rows = enumerate(labels)
        return json_lines(
            {"id": n, "text": f"t{n}", "label": each, "Comments": note} for n, each in rows
        )

    files = {"one.jsonl": file(["a"], ["b"]), "two.jsonl": file(["a"], [], note=["hm"])}
    rows, said, _ = load(zipped(files | {"admin.jsonl": file([], [])}), "all.zip")
    assert pairs(rows, "id", "label", "Comments") == [(0, "a", ["hm"]), (1, "b", ["hm"])]
    assert pairs(said, "id", "answered_by") == [(0, "one"), (0, "two"), (1, "one")]


def prodigy(text, answer, session="one", **more):
    own = {"_input_hash": len(text), "_session_id": session, "_timestamp": 1935394200}
    return {"text": text, "answer": answer} | own | more


def test_prodigy_choices_are_labels_only_when_accepted(load):
    options = [{"id": 0, "text": "dim"}, {"id": 1, "text": "hot"}]
    lines = [
        prodigy("a", "accept", accept=[1]),
        prodigy("bb", "reject", accept=[0]),
        prodigy("ccc", "ignore", accept=[0]),
        prodigy("dddd", "accept", accept=[0, 1]),
        prodigy("a", "accept", accept=[0]),
        prodigy("a", "accept", "two", accept=[0]),
        prodigy("z", "accept", accept=[]),
    ]
    rows, said, report = load(json_lines(line | {"options": options} for line in lines), "a.jsonl")
    assert pairs(rows, "id", "label") == [
        (1, "dim"),
        (2, None),
        (3, None),
        (4, None),
        ("1 (2)", None),
    ]
    assert pairs(said, "answered_by", "answered_at") == [("one", MAY), ("two", MAY)]
    assert report["several_labels"] == 1


def test_a_rejected_prodigy_question_is_no_label(load):
    lines = [
        prodigy("a", "accept", label="dim"),
        prodigy("a", "reject", label="hot"),
        prodigy("bb", "reject", label="dim"),
    ]
    assert pairs(load(json_lines(lines), "a.jsonl")[0], "text", "label") == [
        ("a", "dim"),
        ("bb", None),
    ]
