"""What pages call the things that code and the API know by short names."""

from sslcore.catalog import METHODS

_LEARNERS = {
    "auto": "Automatic blend",
    "supervised": "Supervised only",
    "logistic": "Logistic regression",
}
_STRATEGIES = {
    "auto": "Automatic",
    "committee": "Query by committee",
}


def method_title(name: str) -> str:
    return METHODS[name].title if name in METHODS else _LEARNERS.get(name, _in_words(name))


def strategy_title(name: str) -> str:
    return _STRATEGIES.get(name, _in_words(name))


def _in_words(name: str) -> str:
    return name.replace("_", " ").capitalize()
