"""What pages call the things that code and the API know by short names."""

from labeling.models import Answer
from sslcore.catalog import METHODS

_LEARNERS = {
    "auto": "Automatic blend",
    "supervised": "Supervised only",
    "logistic": "Logistic regression",
    "self_taught_ridge": "Self-taught ridge",
}
_STRATEGIES = {
    "auto": "Automatic",
    "committee": "Query by committee",
}
# Kinds that are not here are housekeeping, which the overview leaves out.
JOB_TITLES = {
    "import": "Importing",
    "embed": "Computing embeddings",
    "round": "Retraining",
    "challenge": "Trying another method",
    "deep": "Training a deep method",
    "predict_many": "Predicting",
    "map": "Preparing search and map",
    "review": "Looking for mistakes",
}


def job_title(kind: str) -> str:
    return JOB_TITLES[kind]


def method_title(name: str) -> str:
    return METHODS[name].title if name in METHODS else _LEARNERS.get(name, _in_words(name))


def strategy_title(name: str) -> str:
    return _STRATEGIES.get(name, _in_words(name))


def how_title(how: str) -> str:
    return Answer.How(how).label


def _in_words(name: str) -> str:
    return name.replace("_", " ").capitalize()
