"""Reading a data set's state into the arrays that the loop takes."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import Max

from labeling.models import Dataset, Item
from labeling.services import audits, queries
from labeling.services.access import locked
from labeling.services.datasets import SETTINGS
from labeling.services.inserts import among
from labeling.services.labels import current_labels
from sslcore.cells import content_of
from sslcore.finder import Finder
from sslcore.pool import Pool
from sslcore.state import Goal, Progress
from sslcore.types import Ints
from workers.corpus import Corpus, identity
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
    """There may be a million labels, so they are read after the lock, and some may be newer.

    That is safe: an answer after `last_answer` keeps its item out of any batch, and a round that
    a change of classes or a withdrawal overtakes freezes nothing.
    """
    dataset = Dataset(pk=dataset_id)
    with locked(dataset):
        classes = list(dataset.classes.active())
        valid = dataset.certificates.filter(withdrawn_at=None)
        certificates = tuple(valid.values_list("id", flat=True))
        leased = queries.leased_groups(dataset)
        skipped = queries.skipped_by_everyone(dataset)
        last_answer = dataset.answers.aggregate(last=Max("id", default=0))["last"]
        withdrawals = audits.withdrawals(dataset)
        risks = audits.risks_since_certificate(dataset)
    answered = list(dataset.answers.in_force().values_list("group", flat=True))
    number = {label.pk: at for at, label in enumerate(classes)}
    human = current_labels(dataset).items()
    latest = {group: number[label] for group, label in human if label in number}
    features = Features.of(dataset)
    corpus = features.corpus

    def where(groups: Any) -> Ints:
        positions = corpus.positions(groups)
        return positions[positions >= 0]

    # One spare entry at the end takes what belongs to no item of the corpus.
    labels, accepted_labels = np.full((2, len(corpus.groups) + 1), -1)
    labels[corpus.positions(latest)] = list(latest.values())
    open_rows = np.r_[corpus.rows, 0]
    if certificates:
        groups, label_ids = _covered(identity(dataset), certificates, dataset.classes_version)
        at = corpus.positions(groups)
        accepted_labels[at] = Finder(np.array(list(number)))(label_ids)
        open_rows -= np.bincount(at % len(open_rows), minlength=len(open_rows))
    settled = where([*answered, *latest])
    open_rows[settled], accepted_labels[settled] = 0, -1

    columns = dataset.columns_with("feature")
    real = set(labels[:-1].tolist())  # A class needs a real item before made-up ones teach it.
    made_up = dataset.items.made_up().order_by("id").values_list("group", "data")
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


@lru_cache(maxsize=4)
def _covered(
    key: tuple[int, object], certificates: tuple[int, ...], classes: int
) -> tuple[Ints, Ints]:
    """The group and accepted class id of each row under these certificates.

    A million take seconds to read, so that is done again only when they or the classes change.
    """
    rows = Item.objects.scan(Dataset(pk=key[0])).filter(certificate__in=among(list(certificates)))
    pairs = rows.values_list("group", "accepted_label").iterator()
    groups, label_ids = np.fromiter(pairs, np.dtype((np.int64, 2))).T
    return groups, label_ids
