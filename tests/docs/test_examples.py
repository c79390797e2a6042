"""Each page's examples, as they are written, against a server with a data set called tickets."""

import json
import re
import shutil
import sys
import tomllib
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from django.core.management import get_commands, load_command_class
from PIL import Image

from tests.docs import exemptions
from tests.docs.manual import PAGES, ROOT, examples
from tests.programs import find_program
from tests.system.install import Install

EXAMPLES = [example for page in PAGES for example in examples(page)]
COMMANDS = [line for each in EXAMPLES if each.language == "sh" for line in each.code.splitlines()]
PARSERS = {"json": json.loads, "toml": tomllib.loads, "xml": ElementTree.fromstring}

# A server runs until it is stopped, so this stops it once it answers.
SHELL = r"""
fewlabel() {
  if [[ $1 != serve && $1 != demo ]]; then command fewlabel "$@"; return; fi
  local url printed=$(mktemp -p .)
  "$(type -P fewlabel)" "$@" --port 0 > "$printed" &
  until url=$(grep -Eom1 'http://[^/]+' "$printed"); do kill -0 $!; sleep 0.2; done
  curl --silent --fail "$url/healthz" || { kill $!; return 1; }
  kill $! && wait $!
}
"""


def script(page, language):
    return "".join(exemptions.to_run(each) for each in examples(page) if each.language == language)


def test_every_example_is_in_a_language_that_is_run_or_parsed():
    for example in EXAMPLES:
        if example.language in PARSERS:
            PARSERS[example.language](example.code)
        elif not exemptions.blocks_matching(example):
            assert example.language in ("sh", "python", "text"), example


def test_every_exemption_still_applies_to_something():
    assert set().union(*map(exemptions.blocks_matching, EXAMPLES)) == set(exemptions.BLOCKS)
    assert set().union(*map(exemptions.commands_matching, COMMANDS)) == set(exemptions.COMMANDS)
    for path in re.findall(r"tests/\S+", " ".join(exemptions.BLOCKS.values())):
        assert (ROOT / path).exists()


def test_commands_that_are_not_run_still_name_things_that_exist():
    targets = re.findall(r"^[\w -]+(?=:)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    for line in (each.partition(" # ")[0] for each in COMMANDS):
        for target in re.findall(r"^make ([a-z-]+)", line):
            assert target in " ".join(targets).split(), line
        for path in re.findall(r"\b(?:benchmarks|tests)/[\w/]+\.py", line):
            assert (ROOT / path).exists(), line
        for module in re.findall(r"python -m (benchmarks[\w.]*)", line):
            assert find_spec(module), line
        for name, rest in re.findall(r"(?:^|exec \S+ )fewlabel (\w+)([^|&;]*)", line):
            usage = load_command_class(get_commands()[name], name).create_parser("", name)
            known = re.findall(r"--[\w-]+", usage.format_help())
            assert set(re.findall(r"--[\w-]+", rest)) <= set(known), line


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The files that the manual speaks of."""
    folder = tmp_path_factory.mktemp("samples")
    topics = islice(cycle([("charged twice", "billing"), ("my parcel is late", "delivery")]), 60)
    rows = [(at, f"{text}, order {at}", label) for at, (text, label) in enumerate(topics)]
    table = pd.DataFrame(rows, columns=["id", "text", "label"])
    for name in ("FILE", "pool", "test", "tickets"):
        table.to_csv(folder / f"{name}.csv", index=False)
    sheet = table.rename(columns={"text": "Message", "label": "Team"})
    sheet.to_excel(folder / "tickets.xlsx", index=False, engine="xlsxwriter")
    for colour, name in [("black", "cat"), ("white", "dog")]:
        (folder / "photos" / name).mkdir(parents=True)
        Image.new("RGB", (8, 8), colour).save(folder / "photos" / name / "1.png")
    return folder


@pytest.mark.long
@pytest.mark.parametrize(
    "page", [each for each in PAGES if script(each, "sh") + script(each, "python")]
)
def test_the_examples_of_a_page_run_in_their_order(page, samples, tmp_path):
    find_program("curl")
    shell, python = script(page, "sh"), script(page, "python")
    with Install(shutil.copytree(samples, tmp_path / "work")) as install:
        install.env["PATH"] = f"{Path(sys.executable).parent}:{install.env['PATH']}"
        if re.search(r"\btickets\b(?!\.)|TOKEN|backup", shell) and "import tickets" not in shell:
            install.env["TOKEN"] = install.run("adduser", "reader", "--admin").splitlines()[-1]
            install.run("import", "tickets", "tickets.csv")
            install.env |= {"URL": install.serve()[1].rstrip("/"), "ID": "1"}
        install.command = [find_program("bash"), "-euo", "pipefail"]
        install.run("-c", SHELL + shell)
        install.command = [sys.executable]
        install.run("-c", python)
