import random
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.test import APIRequestFactory

from labeling.api.pages import Pager
from labeling.models import Dataset


@pytest.fixture
def five(owner):
    for name, kind in zip(["a", "B%", "ab", "c", "a"], ["text", "table"] * 3, strict=False):
        owner.call("post", "datasets/", {"name": name, "kind": kind})


def names(page):
    return [each["name"] for each in page["results"]]


def cursor_in(url):
    return parse_qs(urlsplit(url).query)["cursor"][0]


def test_a_row_that_goes_between_pages_hides_no_other(owner, five):
    first = owner.call("get", "datasets/?limit=2")
    for gone in first["results"]:
        owner.call("delete", f"datasets/{gone['id']}/")
    second = owner.http.get(first["next"]).json()
    last = owner.http.get(second["next"]).json()
    assert (names(first), names(second), names(last)) == (["a", "B%"], ["ab", "c"], ["a"])
    assert last["next"] is None
    assert owner.call("get", "datasets/?limit=3")["next"] is None


def test_filters_combine_and_hold_on_later_pages(owner, five):
    assert names(owner.call("get", "datasets/?search=b")) == ["B%", "ab"]
    assert names(owner.call("get", "datasets/?search=%25")) == ["B%"]
    assert names(owner.call("get", "datasets/?search=b&kind=text")) == ["ab"]
    first = owner.call("get", "datasets/?name=a&limit=1")
    assert names(owner.http.get(first["next"]).json()) == ["a"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("members__user__password__startswith=a", "Known: name, search, kind, limit, cursor"),
        ("name__icontains=a", "Unknown field"),
        ("kind=text&kind=table", "more than once"),
        ("kind=sound", "kind"),
        ("name=%00", "name"),
        ("limit=0", "limit"),
        ("limit=1001", "limit"),
        ("cursor=abc", "not from this list"),
    ],
)
def test_a_filter_that_is_not_allowed_is_refused(owner, query, cause):
    assert cause in owner.call("get", f"datasets/?{query}", status=400)["detail"]


def test_a_cursor_works_only_in_its_own_list(owner, texts, five):
    cursor = cursor_in(owner.call("get", "datasets/?limit=1")["next"])
    texts.call("get", f"jobs/?cursor={cursor}", status=400)


def test_a_data_sets_jobs_are_listed_newest_first(texts):
    job = texts.upload("text\nnew")
    assert texts.call("get", "jobs/")["results"][0] == job
    assert texts.call("get", "jobs/?kind=import&state=queued")["results"] == [job]


def walk(rows, limit):
    request, cursor, seen = Request(APIRequestFactory().get("/list/")), None, []
    while True:
        page = Pager(request, limit, cursor)(rows)
        seen += page.results
        if not page.next:
            return seen
        assert len(page.results) == limit
        cursor = cursor_in(page.next)


@pytest.mark.parametrize("seed", range(8))
def test_pages_give_every_row_once_in_any_order_with_ties(db, seed):
    rng, now = random.Random(seed), timezone.now()
    for _ in range(25):
        made = Dataset.objects.create(name=rng.choice("aé."), target=rng.choice([0.1 + 0.2, 0.3]))
        made.created_at = now + timedelta(microseconds=rng.randrange(3))
        made.save()
    order = [rng.choice(["", "-"]) + name for name in ["name", "target", "created_at"]]
    order = rng.sample(order, seed % 4)
    rows, limit = Dataset.objects.order_by(*order), rng.randint(1, 7)
    assert walk(rows, limit) == list(rows.order_by(*order, "id"))
    assert walk(range(25), limit) == list(range(25))
