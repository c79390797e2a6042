"""A line or two of an item, from where it matches the search."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from labeling.files.values import as_text

LENGTH = 220
LEAD_IN = 60


def excerpt(
    data: Mapping[str, Any], columns: Sequence[str], search: str, *, named: bool
) -> list[tuple[str, bool]]:
    """Its pieces, each with whether it matches. With `named`, cells follow their columns' names."""
    cells = [(name, as_text(data.get(name))) for name in columns]
    text = " · ".join(
        f"{name}:\xa0{cell}" if named else cell for name, cell in cells if cell.strip()
    )
    words = sorted(re.findall(r"[^\W_]+", search), key=len, reverse=True)
    pattern = re.compile(f"(?<![a-z0-9])({'|'.join(words) or '(?!)'})", re.IGNORECASE)
    start = 0
    if words and (match := pattern.search(text)) and match.start() > 2 * LEAD_IN:
        start = text.find(" ", match.start() - LEAD_IN, match.start()) + 1
        start = start or match.start() - LEAD_IN
    part = "…" * (start > 0) + text[start : start + LENGTH] + "…" * (len(text) > start + LENGTH)
    return [(piece, at % 2 == 1) for at, piece in enumerate(pattern.split(part)) if piece]
