"""Keeps CSV cells from running as formulas, in a way that can be undone exactly."""

import re

# Leading apostrophes are looked past, so that a user's own `'=x` differs from a guarded `=x`.
_FORMULA = re.compile(
    r"""'*
    (?! [+-] [0-9.,]* (?:[0-9][eE][+-]?[0-9]+)? %? \Z )  # a signed number, or a lone dash
    (?: [\t\r] | \s* [-=+@\uff0d\uff1d\uff0b\uff20] )""",
    re.VERBOSE,
)


def guard(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
