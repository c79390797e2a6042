"""Items that keep arriving while people label."""

import pytest

from tests.service.client import blobs


@pytest.fixture
def arriving(owner, work):
    """A table of 1,200 rows, the label of each id, and a function that sends more rows."""
    content, truth = blobs(2400)
    header, *lines = content.splitlines()
    dataset = owner.create("table", "abc")
    dataset.load(work, "\n".join([header, *lines[:1200]]))
    later = (line.split(",") for line in lines[1200:])

    def send(count):
        rows = [next(later) for _ in range(count)]
        dataset.send(
            [{"external_id": r[0], "data": dict(zip("xyz", r[1:], strict=True))} for r in rows]
        )

    return dataset, truth, send


def test_steady_arrivals_hold_up_no_audit_and_are_not_covered_by_it(arriving, work):
    dataset, truth, send = arriving
    while not dataset.state()["certificates"]:
        assert dataset.state()["answers"] < 500
        send(10)
        work()
        dataset.label(truth, 30)
        work()
    assert dataset.counts("accepted")[0] > 900
    assert {row["label_source"] for row in dataset.export()[-10:]} == {""}


def test_only_flagged_arrivals_are_asked_until_the_stream_is_turned_off(arriving, work):
    dataset, truth, send = arriving
    known = [{"external_id": r["id"], "data": {c: r[c] for c in "xyz"}} for r in dataset.export()]
    dataset.send([item | {"label": truth[item["external_id"]]} for item in known])
    dataset.call("patch", "", {"stream_rate": 0.1})
    asked = []
    for _ in range(4):
        send(50)
        work()
        asked += dataset.label(truth, 50)

    flagged = dataset.call("get", "arrivals/")["results"]
    assert 12 <= len(asked) <= 20
    assert {query["reason"] for query in asked} <= {"arrival", "spot_check"}
    assert [each["external_id"] for each in flagged] == [q["item"]["external_id"] for q in asked]
    dataset.call("patch", "", {"stream_rate": None})
    assert len(dataset.queries(50)) == 50
