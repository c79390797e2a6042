"""Reading a data set's state into the arrays that the loop takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Count, Max

from labeling.models import Dataset, Item
from labeling.services import audits, queries
from labeling.services.access import locked
from labeling.services.datasets import SETTINGS
from sslcore.state import Goal, Ints, Progress
from workers.corpus import Corpus, content_of, corpus_of


@dataclass(frozen=True)
class Snapshot:
    dataset: Dataset
    """As it was at that moment."""
    corpus: Corpus
    class_ids: Ints
    descriptions: list[str]
    progress: Progress
    goal: Goal
    last_answer: int
    synthetic: list[tuple[Any, int]]
    """Made-up rows that people labelled, each with its class's position."""


def take_snapshot(dataset_id: int) -> Snapshot:
    dataset = Dataset(pk=dataset_id)
    with locked(dataset):
        classes = list(dataset.classes.active())
        items = dataset.items.visible()
        answers = list(dataset.answers.in_force().said("group"))
        accepted = list(
            items.filter(source=Item.Source.ACCEPTED)
            .values_list("group")
            .annotate(Max("accepted_label"), Count("id"))
        )
        leased = queries.leased_groups(dataset)
        skipped = queries.skipped_by_everyone(dataset)
        last_answer = dataset.answers.aggregate(last=Max("id", default=0))["last"]
        attempts = audits.attempts_since_certificate(dataset)
    corpus = corpus_of(dataset)
    number = {label.pk: at for at, label in enumerate(classes)}

    def where(groups: Any) -> Ints:
        positions = corpus.positions(groups)
        return positions[positions >= 0]

    # One spare entry at the end takes what belongs to no item of the corpus.
    labels, accepted_labels = np.full((2, len(corpus.groups) + 1), -1)
    latest = {group: number[label] for label, group in answers if label is not None}
    labels[corpus.positions(latest)] = list(latest.values())
    open_rows = corpus.rows.copy()
    if accepted:
        groups, label_ids, rows = zip(*accepted, strict=True)
        at = corpus.positions(groups)
        accepted_labels[at] = [number[label] for label in label_ids]
        open_rows[at] -= rows
    open_rows[where(group for _, group in answers)] = 0

    features = dataset.columns_with("feature")
    made_up = dataset.items.filter(origin=None).values_list("group", "data")
    return Snapshot(
        dataset=dataset,
        corpus=corpus,
        class_ids=np.array(list(number)),
        descriptions=[label.description for label in classes],
        progress=Progress(
            classes=[label.name for label in classes],
            labels=labels[:-1],
            accepted=accepted_labels[:-1],
            rows=corpus.rows,
            open_rows=open_rows,
            answers=dataset.answer_count,
            attempts=attempts,
            leased=where(leased),
            skipped=where(skipped),
        ),
        goal=Goal(
            **{name: getattr(dataset, name) for name in SETTINGS}, audit_now=dataset.audit_requested
        ),
        last_answer=last_answer,
        synthetic=[
            (content_of(dataset, data, features), latest[group])
            for group, data in made_up
            if group in latest
        ],
    )
