"""schemathesis against the real server. FUZZ_EXAMPLES and FUZZ_SEED make other or longer runs."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from django.db import transaction

from labeling.services import deliveries, predictions
from labeling.services.people import issue_token
from tests.service.contract import operations
from tests.service.server import serving
from tests.service.world import URL, World

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
# Mixed in with the generated values, so that requests also get past the first checks.
ODD = ["a", "text", "auto", "nan", "1e999", "\0", "9" * 30]
LIKELY = {
    "label": ["a", "b"],
    "into": ["a", "b"],
    "role": ["annotator", "owner"],
    "user": ["spare", "owner"],
    "url": [URL, f"{URL}?a=%", "https://[/"],
}


def forgetful(get_response):
    """Middleware under which every request finds the same data."""

    def respond(request):
        with transaction.atomic():
            response = get_response(request)
            transaction.set_rollback(True)
        return response

    return respond


def configuration(world):
    lines = [
        f"dictionaries.odd.values = {json.dumps(ODD)}",
        'generation.dictionaries.string = {dictionary = "odd", probability = 0.3}',
    ]
    for name, values in LIKELY.items():
        lines.append(f"dictionaries.{name}.values = {json.dumps(values)}")
        lines.append(f'parameters."body.{name}" = {{dictionary = "{name}", probability = 0.7}}')
    for name, operation in operations().items():
        # Rolling a deletion back would not restore the files, so it is aimed at no data set.
        parts = {"dataset_id": 0} if name == "delete_dataset" else world.parts_for(operation)
        lines += ["[[operations]]", f'include-operation-id = "{name}"']
        lines += [f'parameters."path.{part}" = {json.dumps(parts[part])}' for part in parts]
    return "\n".join(lines)


@pytest.mark.long
@pytest.mark.django_db(transaction=True)
def test_no_generated_request_causes_a_server_error_or_an_undocumented_reply(
    texts, work, settings, monkeypatch, tmp_path
):
    texts.label({f"t{n}": "ab"[n % 2] for n in range(20)}, 4)
    texts.call("get", "browse/map/")
    work()
    # No worker runs from here on, and a generated host name could be neither sent to nor looked up.
    reached_out = []
    monkeypatch.setattr(deliveries, "start_sending", reached_out.append)
    monkeypatch.setattr(predictions, "_wait_while", lambda condition, seconds: None)
    (tmp_path / "schemathesis.toml").write_text(configuration(World(texts)))
    settings.MIDDLEWARE = [f"{__name__}.forgetful", *settings.MIDDLEWARE]
    with serving() as (host, port):
        monkeypatch.setattr(socket, "getaddrinfo", lambda name, *_, **__: reached_out.append(name))
        run = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run"),
                f"http://{host}:{port}/api/v1/schema/",
                f"--header=Authorization: Bearer {issue_token(user=texts.client.user)}",
                f"--checks={','.join(CHECKS)}",
                f"--max-examples={os.environ.get('FUZZ_EXAMPLES', 8)}",
                f"--seed={os.environ.get('FUZZ_SEED', 0)}",
                *("--phases=coverage,fuzzing", "--max-redirects=0", "--no-shrink"),
                "--suppress-health-check=all",
            ],
            cwd=tmp_path,
        )
    assert run.returncode == 0
    assert not reached_out
