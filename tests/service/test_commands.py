import csv
import io
import json
import os
import time

import pytest
from django.core.management import CommandError, call_command

from labeling import storage
from labeling.models import Dataset, User
from labeling.services.ingest import Ingestion
from labeling.services.people import user_of_token
from tests.service.client import blobs
from workers import trial

pytestmark = pytest.mark.django_db


def run(*args):
    printed = io.StringIO()
    call_command(*map(str, args), stdout=printed)
    return printed.getvalue()


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="rows.csv"):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return write_file


def labelled_blobs(count, seed=0):
    content, truth = blobs(count, seed)
    lines = zip(content.splitlines(), ["label", *truth.values()], strict=True)
    return "\n".join(f"{line},{label}" for line, label in lines)


def test_the_last_line_of_adduser_is_a_token():
    token = run("adduser", "first", "--admin").splitlines()[-1]
    assert user_of_token(token) == User.objects.get(is_superuser=True)
    with pytest.raises(CommandError, match="exists already"):
        run("adduser", "FIRST")


def test_import_creates_a_data_set_and_adds_to_it(write, tmp_path):
    file = write("Ref;Body;Topic\n1;The parcel is late;delivery\n2;I was charged twice;billing\n")
    options = ["--id-column", "ref", "--label-column", "topic"]
    assert "2 items added, 0 already there, 2 labelled" in run("import", "tickets", file, *options)
    assert "0 items added, 2 already there" in run("import", "tickets", file)
    run("export", "tickets", "--output", tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[1]) == {
        "Ref": "2",
        "Body": "I was charged twice",
        "Topic": "billing",
        "label_source": "human",
        "confidence": None,
    }


@pytest.mark.django_db(transaction=True)  # An import sets how its transaction checks keys.
def test_a_failed_first_import_leaves_no_data_set_and_no_file(write, settings):
    with pytest.raises(CommandError, match=r"Line 3.*Nothing was imported"):
        run("import", "tickets", write("id,text\n1,a\n1,b\n"))
    with pytest.raises(CommandError, match="No such file"):
        run("import", "tickets", "missing.csv")
    assert not Dataset.objects.exists()
    assert not [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


def test_methods_are_listed_with_their_survey_section():
    methods = {method["name"]: method for method in json.loads(run("methods", "--json"))}
    assert methods["self_training"].keys() == {"name", "family", "section", "deep"}
    assert methods["self_training"]["section"] == "4.1"


def test_simulate_finishes_a_pool_and_writes_its_export(write, tmp_path):
    pool, out = write(labelled_blobs(1500)), tmp_path / "out.csv"
    result = json.loads(run("simulate", pool, "--json", "--output", out))
    assert result["finished"] and result["accepted_accuracy"] >= 0.95
    assert result["curve"][-1]["labels"] == result["human_labels"] == 1500 - result["accepted"]
    rows = list(csv.DictReader(out.read_text().splitlines()))
    assert list(rows[0]) == ["id", "x", "y", "z", "label", "label_source", "confidence"]
    assert sum(row["label_source"] == "accepted" for row in rows) == result["accepted"]


def test_a_simulation_is_repeatable_and_draws_its_curve(write, tmp_path):
    pool, test = write(labelled_blobs(300)), write(labelled_blobs(100, seed=1), "test.csv")
    command = ["simulate", pool, "--test", test, "--learn-only", "--budget", 35, "--noise", 0.2]
    first = json.loads(run(*command, "--json", "--plot", tmp_path / "curve.svg"))
    assert first == json.loads(run(*command, "--json"))
    assert (first["human_labels"], first["accepted"], first["finished"]) == (35, 0, False)
    assert "Random sampling" in (tmp_path / "curve.svg").read_text()


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("x,y\n1,2\n3,4\n", [], "no label column"),
        ("x,label\n1,a\n2,\n", [], "Line 3 has no label"),
        ("x,label\n1,a\n2,A\n", [], "one class only"),
        ("x,label\n1,a\n2,b\n", ["--method", "magic"], "Unknown method"),
        ("x,label\n1,a\n2,b\n", ["--noise", "10"], "--noise"),
    ],
)
def test_simulate_names_the_cause_of_bad_input(write, content, options, cause):
    with pytest.raises(CommandError, match=cause):
        run("simulate", write(content), *options)


def test_an_interrupted_import_can_be_repeated_at_once(write, monkeypatch):
    run("import", "tickets", write("id,text,label\n1,x,a\n2,y,b\n"))
    more = write("id,text,label\n3,z,c\n")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(CommandError, match="Interrupted"):
        patch.setattr(Ingestion, "commit", interrupt)
        run("import", "tickets", more, "--add-classes")
    assert "1 items added" in run("import", "tickets", more, "--classes", "c")


def test_a_number_is_a_name_and_an_unknown_format_is_refused(write, tmp_path):
    file = write("text\nx\n")
    run("import", "first", file)
    first = Dataset.objects.get().pk
    assert "1 items added" in run("import", first, file)
    assert "0 items added" in run("import", f"id:{first}", file)
    with pytest.raises(CommandError, match="no format 'ods'"):
        run("export", "first", "--output", tmp_path / "out.ods")


def test_a_failed_export_leaves_the_earlier_file(write, tmp_path, monkeypatch):
    run("import", "tickets", write("text\nx\n"))
    (out := tmp_path / "exports" / "out.csv").parent.mkdir()
    out.write_text("earlier")

    def fail(*_):
        yield b"text"
        raise OSError("No space left")

    monkeypatch.setattr("labeling.files.writers.csv_rows", fail)
    with pytest.raises(CommandError, match="No space left"):
        run("export", "tickets", "--output", out)
    assert [path.read_text() for path in out.parent.iterdir()] == ["earlier"]


def test_a_simulation_forgets_embeddings_after_a_week():
    for name, days in [("old", 8), ("new", 6)]:
        storage.save_cache(f"simulations/{name}", [])
        then = time.time() - days * 24 * 3600
        os.utime(storage.local_file(f"simulations/{name}"), (then, then))
    trial._forget_old_embeddings()
    assert storage.names_in("simulations") == ["new"]
