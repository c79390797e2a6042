"""Keeps CSV cells from running as formulas, in a way that can be undone exactly."""

import re

# Leading apostrophes are looked past, so that a user's own `'=x` differs from a guarded `=x`.
_FORMULA = r"""
    (?= '* (?: [\t\r] | \s* [-=+@\uff0d\uff1d\uff0b\uff20] ) )
    (?! '* [+-] [0-9.,]*+ (?: (?<=[0-9]) [eE][+-]?[0-9]+ )? %? (?![^\0]) )  # a number, or a dash
"""
_BEFORE_FORMULA = re.compile(rf"\0{_FORMULA}", re.VERBOSE)
_GUARDED = re.compile(f"'{_FORMULA}", re.VERBOSE)


def guard(cells: str) -> str:
    """A whole row at once, with NUL between its cells."""
    return _BEFORE_FORMULA.sub("\0'", "\0" + cells)[1:]


def unguard(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else cell
