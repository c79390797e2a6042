import re

import pytest
from django.urls import URLPattern, get_resolver
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from jsonschema import ValidationError

from labeling.api.schema import document
from labeling.api.urls import ENDPOINTS
from tests.service.client import blobs
from tests.service.contract import check_reply, operations


def routes(patterns, prefix=""):
    for each in patterns:
        route = prefix + str(each.pattern)
        yield from [route] if isinstance(each, URLPattern) else routes(each.url_patterns, route)


def test_the_schema_is_valid_and_the_generator_has_no_warning(client):
    GENERATOR_STATS.reset()
    document.cache_clear()
    validate_schema(client.get("/api/v1/schema/").json())
    assert not GENERATOR_STATS


def test_every_call_is_in_the_schema_with_a_summary():
    served = {
        "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route)
        for route in routes(get_resolver().url_patterns)
        if route.startswith("api/")
    }
    assert served - {"/api/v1/docs/", "/api/v1/schema/"} == document()["paths"].keys()
    assert sorted(operations()) == sorted(endpoint.view.__name__ for endpoint in ENDPOINTS)
    assert not [name for name, operation in operations().items() if not operation.get("summary")]


@pytest.mark.long
def test_a_data_set_fits_the_schema_in_every_phase(owner, work):
    content, truth = blobs(700)
    dataset = owner.create("table", "abc")
    dataset.upload(content)
    phases = set()
    while "done" not in phases:
        reply = owner.http.get(f"/api/v1/datasets/{dataset.id}/")
        check_reply(reply)
        phases.add(reply.json()["phase"])
        dataset.label(truth, 40)
        work()
    assert phases == {"preparing", "learning", "auditing", "done"}
    assert reply.json()["certificates"]
    reply.json()["counts"]["open"] = None
    with pytest.raises(ValidationError):
        check_reply(reply)


def test_the_reference_page_shows_every_call_with_no_script_and_no_dead_link(client):
    page = client.get("/api/v1/docs/")
    ids = re.findall(r'\bid="([^"]+)"', page.text)
    assert len(ids) == len(set(ids))
    assert {*operations(), *re.findall('href="#([^"]+)"', page.text)} <= set(ids)
    assert '<code>name</code> <span class="hint">required</span>' in page.text
    assert "default-src 'none'" in page["Content-Security-Policy"]
    assert not re.search(r'<style|\sstyle=|<script|(src|href)="(https?:)?//', page.text)
