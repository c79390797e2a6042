import re
from pathlib import Path

import pytest


@pytest.mark.long
def test_the_pages_example_runs_and_learns_the_digits():
    page, names = (Path(__file__).parents[3] / "docs" / "deep.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    for model in (names["on_vectors"], names["on_images"]):
        assert (model.transduction_ == names["truth"]).mean() > 0.8
