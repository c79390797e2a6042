import re
from pathlib import Path

import pytest

from sslcore.catalog_page import page

DOCS = Path(__file__).parents[3] / "docs"


def test_the_table_of_methods_is_current():
    assert (DOCS / "methods.md").read_text() == page(), "Run python -m sslcore.catalog_page."


@pytest.mark.long
def test_the_librarys_examples_run():
    blocks, names = re.findall(r"```python\n(.*?)```", (DOCS / "library.md").read_text(), re.S), {}
    exec("\n".join(blocks), names)
    assert names["W"].shape == (1797, 1797)
