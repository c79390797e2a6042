"""What test_examples.py leaves out, and why. It runs everything else in the manual."""

import re

# Single commands. The rest of their block is run.
COMMANDS = {
    r"\bbenchmarks\b|\bDATA/": "takes minutes, and reads data that the repository does not hold",
    r"^make |\bpip install\b": "installs or tests the project itself",
    r"\bpytest\b": "is part of the tests",
}

# Whole blocks, by their page and something in them.
BLOCKS = {
    ("docs/api.md", r"^api\(\) |load_digits|def is_genuine"): "tests/system/test_api_manual.py",
    ("docs/deep.md", "on_vectors ="): "tests/sslcore/deep/test_docs.py",
    ("docs/library.md", r"sslcore|catalog\.load"): "tests/sslcore/methods/test_docs.py",
    ("docs/running.md", "docker "): "needs a Docker engine",
    ("docs/running.md", "DATABASE_URL="): "needs real servers: tests/system/test_compose.py",
}


def blocks_matching(example):
    return {
        (page, pattern)
        for page, pattern in BLOCKS
        if page == example.page and re.search(pattern, example.code, re.MULTILINE)
    }


def commands_matching(line):
    return {pattern for pattern in COMMANDS if re.search(pattern, line.partition(" # ")[0])}


def to_run(example):
    if blocks_matching(example):
        return ""
    lines = example.code.splitlines(keepends=True)
    return "".join(
        line for line in lines if example.language != "sh" or not commands_matching(line)
    )
