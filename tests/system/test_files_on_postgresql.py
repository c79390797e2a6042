"""Imports use COPY there, which has escapes of its own."""

import json
import random

import pytest

from tests.files.samples import image, json_lines, zipped
from tests.service.test_exports import awkward_rows

pytestmark = pytest.mark.long


def test_files_go_in_and_out_unchanged_on_postgresql(database_url, install):
    install.env |= {"DATABASE_URL": database_url}
    install.run("migrate")

    def load(dataset, content, name, **options):
        (install.folder / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return install.run("import", dataset, name, **options)

    def export(*arguments):
        return [
            json.loads(row)
            for row in install.run("export", *arguments, "--format", "jsonl").splitlines()
        ]

    more = {"nested": {"zz": 1e22, "a": -0.0}, "escapes": "\\N\\.\t\\"}
    rows = [row | more for row in awkward_rows(random.Random(0))]
    assert "12 items added" in load("texts", json_lines(rows), "rows.jsonl")
    for row, exported in zip(rows, export("texts"), strict=True):
        assert repr([row["text"], *more.values()]) == repr([exported[n] for n in ("text", *more)])
    install.run("export", "texts", "--output", "out.csv")
    assert "0 items added, 12 already there, 0 labelled" in install.run(
        "import", "texts", "out.csv"
    )

    said = {"text": "x", "_input_hash": 1, "answer": "accept", "_timestamp": 0}
    votes = [said | {"label": label, "_session_id": name} for name, label in ["pa", "qb", "rb"]]
    load("votes", json_lines(votes), "votes.jsonl")
    assert export("votes")[0]["label"] == "b"
    assert [
        (each["answered_by"], each["answered_at"][:4]) for each in export("votes", "--answers")
    ] == [(name, "1970") for name in "pqr"]

    assert "2 labelled" in load(
        "photos", zipped({"a/1.png": image(), "b/1.png": image("blue")}), "a.zip"
    )
    refused = load("photos", zipped({"a/2.png": image(), "c/2.png": image()}), "b.zip", ok=False)
    assert "Unknown class 'c'" in refused
    assert len(list((install.folder / "home").rglob("*.png"))) == 2
