"""From SQLite and a folder to PostgreSQL and S3, where the server and a worker share no disk."""

import csv
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.files.samples import image, zipped
from tests.servers import free_port, redis_server, s3_server
from tests.system.install import Http, Install, label_to_the_end, wait_for

pytestmark = pytest.mark.long
PHOTOS = {"a/1.png": image(), "b/2.jpg": image("blue", "JPEG", (600, 400))}


def create(api, kind, **more):
    return f"datasets/{api('POST', 'datasets/', json={'name': kind, 'kind': kind, **more})['id']}/"


def with_photos(api):
    path = create(api, "image")
    job = api("POST", f"{path}imports/", files={"file": ("photos.zip", zipped(PHOTOS))})
    wait_for(lambda: api("GET", f"jobs/{job['id']}/")["state"] == "done")
    return path


def photos_of(api, path):
    return {
        item["external_id"]: requests.get(
            f"{api.url}items/{item['id']}/image", headers=api.headers, timeout=60
        ).content
        for item in api("GET", f"{path}browse/")["results"]
    }


def results_of(api, path):
    files = [api("GET", path + name) for name in ("export.csv", "answers.csv")]
    return files, api("GET", path)["certificates"]


def answer_one(api, path):
    (query,) = api("POST", f"{path}queries/", json={"count": 1})
    name = query["item"]["external_id"]
    api("POST", f"queries/{query['id']}/answer/", json={"label": "ab"[int(name) % 2]})
    return name


def test_an_install_that_is_in_use_moves_and_goes_on(install, database_url, tmp_path_factory):
    backup = install.folder / "backup.zip"
    token = install.run("adduser", "owner").split()[-1]
    server, url = install.serve()
    api = Http(url, token)
    finished, photos = label_to_the_end(api, size=1000), with_photos(api)
    results = results_of(api, finished)
    texts = create(api, "text", classes=["a", "b"])
    api(
        "POST",
        f"{texts}items/",
        json=[{"external_id": f"{n}", "data": {"text": f"text {n}"}} for n in range(3000)],
    )
    answered, stop = [answer_one(api, texts)], threading.Event()

    def keep_answering():
        while not stop.wait(0.02):
            answered.append(answer_one(api, texts))

    with ThreadPoolExecutor() as threads:
        answering = threads.submit(keep_answering)
        try:
            install.run("backup", backup)
        finally:
            stop.set()
        answering.result()
    server.terminate()

    port = free_port()
    with (
        s3_server() as s3_url,
        redis_server(port),
        Install(tmp_path_factory.mktemp("web")) as web,
        Install(tmp_path_factory.mktemp("worker")) as worker,
    ):
        for machine in web, worker:
            machine.env |= {
                "DATABASE_URL": database_url,
                "REDIS_URL": f"redis://127.0.0.1:{port}",
                "FEWLABEL_S3_URL": s3_url,
            }
        web.run("migrate")
        assert "3 data sets, 4,002 items" in web.run("restore", backup)
        worker.start("worker")
        api = Http(web.serve()[1], token)
        assert results_of(api, finished) == results
        assert photos_of(api, photos) == PHOTOS

        # The backup holds the answers up to one moment, and its counts are of that moment.
        rows = csv.DictReader(api("GET", f"{texts}export.csv").splitlines())
        kept = {row["id"] for row in rows if row["label_source"] == "human"}
        assert len(kept) == api("GET", texts)["counts"]["human"] > 1
        assert kept == set(answered[: len(kept)])
        assert answer_one(api, texts) not in kept

        path = label_to_the_end(api, size=1000)
        asked = {"file": ("new.csv", "x,y,z\n7,0,0")}
        assert api("POST", f"{path}predict/file/", files=asked)["results"][0]["label"] == "a"
        assert photos_of(api, with_photos(api)) == PHOTOS
        assert not any((each.folder / "home" / "files").exists() for each in (web, worker))
