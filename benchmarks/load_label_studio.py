"""Label Studio's side of `load`, through the calls that its labelling screen makes."""

import json
import random
import secrets
import time
from collections.abc import Iterator
from typing import Any

import requests

from benchmarks.annotators import Annotator, Shift, class_of, session, work
from benchmarks.data_in_out import CLASSES, INTERFACE
from benchmarks.servers import label_studio_server

MODEL = "model"


def measure(program: str, texts: list[str], seconds: float) -> Iterator[float | Shift]:
    """Its first start, then one and four annotators by uncertainty, then four in file order.

    It gets its predictions with the texts, and trains nothing meanwhile.
    """
    started = time.perf_counter()
    with label_studio_server(program) as call:
        url = call("GET", "health").url.partition("health")[0]
        requests.get(f"{url}user/login/", timeout=120).raise_for_status()
        yield time.perf_counter() - started

        body = {"title": "texts", "label_config": INTERFACE}
        project = call("POST", "api/projects/", json=body).json()["id"]
        path, rng = f"api/projects/{project}/", random.Random(0)
        tasks = [{"data": {"text": text}, "predictions": [_prediction(rng)]} for text in texts]
        call("POST", f"{path}import", files={"file": ("tasks.json", json.dumps(tasks))})
        people = [_annotator(url, project, number) for number in range(4)]
        call("PATCH", path, json={"sampling": "Uncertainty sampling", "model_version": MODEL})
        people[0]()
        yield work(people[:1], seconds)
        yield work(people, seconds)
        call("PATCH", path, json={"sampling": "Sequential sampling"})
        yield work(people, seconds)


def _choice(name: str) -> list[dict[str, object]]:
    value = {"choices": [name]}
    return [{"from_name": "label", "to_name": "text", "type": "choices", "value": value}]


def _prediction(rng: random.Random) -> dict[str, object]:
    return {"result": _choice(rng.choice(CLASSES)), "score": rng.random(), "model_version": MODEL}


def _annotator(url: str, project: int, number: int) -> Annotator:
    with requests.Session() as browser:
        browser.get(f"{url}user/signup/")
        form = {"email": f"annotator{number}@example.com", "password": secrets.token_hex(8)}
        form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        browser.post(f"{url}user/signup/", form).raise_for_status()
        token = browser.get(f"{url}api/current-user/token").json()["token"]

    def post(path: str, body: object) -> Any:
        with session(f"Token {token}") as http:  # A new connection, as in `label_studio_server`.
            return http.post(url + path, json=body, timeout=120).json()

    def label() -> int:
        task = post(f"api/dm/actions/?id=next_task&project={project}", {})
        result = _choice(class_of(task["data"]["text"]))
        post(f"api/tasks/{task['id']}/annotations/", {"result": result})
        return task["id"]

    return label
