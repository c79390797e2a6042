"""Reading a data set's state into the arrays that the loop takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Count, Max

from labeling.models import Dataset, Item
from labeling.services import audits, queries
from labeling.services.access import locked
from labeling.services.datasets import SETTINGS
from labeling.services.labels import current_labels
from sslcore.cells import content_of
from sslcore.pool import Pool
from sslcore.state import Goal, Ints, Progress
from workers.corpus import Corpus
from workers.embeddings import class_vectors
from workers.features import Features


@dataclass(frozen=True)
class Snapshot:
    dataset: Dataset
    """As it was at that moment."""
    features: Features
    class_ids: Ints
    descriptions: list[str]
    progress: Progress
    goal: Goal
    last_answer: int
    withdrawals: int
    synthetic: list[tuple[Any, int]]
    """Made-up rows that people labelled, each with its class's position."""

    @property
    def corpus(self) -> Corpus:
        return self.features.corpus

    def beside_labels(self, pool: Pool) -> dict[str, Any]:
        """What else `sslcore.learner.learn` learns from."""
        classes = list(zip(self.progress.classes, self.descriptions, strict=True))
        made_up, embedder = None, self.features.embedder
        if self.synthetic and (embedder or not pool.embedded):
            rows, labels = zip(*self.synthetic, strict=True)
            made_up = pool.transform(rows, embedder(rows) if embedder else None), np.array(labels)
        return {"class_vectors": class_vectors(embedder, classes), "synthetic": made_up}


def take_snapshot(dataset_id: int) -> Snapshot:
    dataset = Dataset(pk=dataset_id)
    with locked(dataset):
        classes = list(dataset.classes.active())
        items = dataset.items.visible()
        human = current_labels(dataset)
        answered = list(dataset.answers.in_force().values_list("group", flat=True))
        accepted = list(
            items.filter(source=Item.Source.ACCEPTED)
            .values_list("group")
            .annotate(Max("accepted_label"), Count("id"))
        )
        leased = queries.leased_groups(dataset)
        skipped = queries.skipped_by_everyone(dataset)
        last_answer = dataset.answers.aggregate(last=Max("id", default=0))["last"]
        withdrawals = audits.withdrawals(dataset)
        risks = audits.risks_since_certificate(dataset)
    features = Features.of(dataset)
    corpus = features.corpus
    number = {label.pk: at for at, label in enumerate(classes)}

    def where(groups: Any) -> Ints:
        positions = corpus.positions(groups)
        return positions[positions >= 0]

    # One spare entry at the end takes what belongs to no item of the corpus.
    labels, accepted_labels = np.full((2, len(corpus.groups) + 1), -1)
    latest = {group: number[label] for group, label in human.items()}
    labels[corpus.positions(latest)] = list(latest.values())
    open_rows = np.r_[corpus.rows, 0]
    if accepted:
        groups, label_ids, rows = zip(*accepted, strict=True)
        at = corpus.positions(groups)
        accepted_labels[at] = [number[label] for label in label_ids]
        open_rows[at] -= rows
    open_rows[where(answered)] = 0

    columns = dataset.columns_with("feature")
    real = set(labels[:-1].tolist())  # A class needs a real item before made-up ones teach it.
    made_up = dataset.items.filter(origin=None).values_list("group", "data")
    return Snapshot(
        dataset=dataset,
        features=features,
        class_ids=np.array(list(number)),
        descriptions=[label.description for label in classes],
        progress=Progress(
            classes=[label.name for label in classes],
            labels=labels[:-1],
            accepted=accepted_labels[:-1],
            rows=corpus.rows,
            open_rows=open_rows[:-1],
            answers=dataset.answer_count,
            risks=risks,
            leased=where(leased),
            skipped=where(skipped),
        ),
        goal=Goal(
            **{name: getattr(dataset, name) for name in SETTINGS}, audit_now=dataset.audit_requested
        ),
        last_answer=last_answer,
        withdrawals=withdrawals,
        synthetic=[
            (content_of(dataset.kind, data, columns), latest[group])
            for group, data in made_up
            if latest.get(group) in real
        ],
    )
