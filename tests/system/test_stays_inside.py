"""A whole job, in processes that note each attempt to reach another machine and refuse it."""

import re

import pytest
import requests

from sslcore.features.encoder import DEFAULT_ENCODERS
from tests.system.install import Http, label_to_the_end, wait_for

pytestmark = pytest.mark.long

WATCH = """
import os, sys

def note(line):
    with open(os.environ["WATCH_LOG"], "a") as log:
        print(line, file=log)

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in (None, "0.0.0.0", "127.0.0.1", "::1", "localhost"):
        note(f"outside {host}")
        raise PermissionError(host)

note("watching")
sys.addaudithook(watch)
"""


def cache_a_model(hub, name):
    """A tiny one, laid out as if it had been downloaded."""
    from transformers import BertConfig, BertModel, BertTokenizer

    folder, revision = hub / f"models--{name.replace('/', '--')}", "0" * 40
    (folder / "refs").mkdir(parents=True)
    (folder / "refs/main").write_text(revision)
    words, files = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"], folder / "snapshots" / revision
    BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(files)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(files)


def test_from_the_first_link_to_an_export_nothing_leaves_this_machine(install, tmp_path):
    log = tmp_path / "log"
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    cache_a_model(tmp_path / "models/hub", DEFAULT_ENCODERS["english"])
    # A proxy on loopback would hide what goes through it.
    unset = re.compile("HF_.*|.*_proxy|FEWLABEL_TEXT_ENCODER", re.IGNORECASE)
    install.env = {name: each for name, each in install.env.items() if not unset.fullmatch(name)}
    install.env |= {"PYTHONPATH": str(tmp_path), "WATCH_LOG": str(log)}
    install.env["HF_HOME"] = str(tmp_path / "models")
    process, url = install.serve()

    link = next(line.strip() for line in process.stdout if "://" in line)
    with requests.Session() as browser:
        browser.get(link)
        form = dict.fromkeys(["password", "again"], "plum-kettle-41") | {"name": "first"}
        form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        assert browser.post(link, form).url == url
        assert browser.get(link).status_code == 404

    api = Http(url, install.run("adduser", "script").split()[-1])
    label_to_the_end(api)
    body = {"name": "texts", "kind": "text", "classes": ["a", "b"]}
    path = f"datasets/{api('POST', 'datasets/', json=body)['id']}/"
    items = [{"data": {"text": f"this is the text {n}"}, "label": "ab"[n % 2]} for n in range(20)]
    api("POST", f"{path}items/", json=[*items, {"data": {"text": "it is open"}}])

    def embedded():
        state = api("GET", path)
        assert not state["problems"]
        return not state["jobs"] and api("GET", f"{path}jobs/?kind=embed&state=done")["results"]

    wait_for(embedded, 240, every=0.5)
    noted = log.read_text().splitlines()
    assert set(noted) == {"watching"} and len(noted) > 3
