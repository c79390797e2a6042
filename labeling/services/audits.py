"""Storing what the gate decides: certificates with their accepted labels, and their withdrawal.

Call these with the data set locked; the caller saves it.
"""

from collections.abc import Iterable

from django.db import connection
from django.db.models import Case, F, Value, When
from django.utils import timezone

from labeling.models import Audit, Certificate, Dataset, Import, Item, Query
from labeling.services import webhooks
from labeling.services.inserts import insert_into
from labeling.services.labels import chunks

Source = Item.Source
GATE_REASONS = [Query.Reason.DUEL, Query.Reason.AUDIT]


def certify(dataset: Dataset, audit: Audit, labels: Iterable[tuple[int, float, int]]) -> None:
    """Issue the certificate and write its batch's (class id, confidence, group) in one go."""
    report = audit.round.report
    certificate = dataset.certificates.create(
        audit=audit, method=report["method"], baseline=report["baseline"]
    )
    # One statement for all rows: one for each, or the ORM's bulk update, is many times slower.
    with connection.cursor() as cursor:
        # Without the key, SQLite would scan the batch for every item.
        cursor.execute(
            "CREATE TEMPORARY TABLE batch (label bigint, chance float8, hash bigint PRIMARY KEY)"
        )
        for chunk in chunks(labels):
            insert_into("batch", chunk)
        cursor.execute("ANALYZE batch")
        # Going by import, it reads the items in the order that they are stored.
        cursor.execute(f"""
            UPDATE {Item._meta.db_table}
            SET accepted_label_id = label, confidence = chance, certificate_id = {certificate.pk:d},
                source = CASE source WHEN '{Source.OPEN}' THEN '{Source.ACCEPTED}' ELSE source END
            FROM batch
            WHERE "group" = hash AND certificate_id IS NULL AND origin_id IN (
                SELECT id FROM {Import._meta.db_table}
                WHERE dataset_id = {dataset.pk:d} AND sequence <= {audit.items_version:d}
            )
        """)
        cursor.execute("DROP TABLE batch")
    _count_accepted(dataset)
    stop_asking(dataset)
    summary = {"id": certificate.pk} | {key: audit.evidence[key] for key in ("accepted", "target")}
    webhooks.emit(dataset, "certificate.issued", certificate=summary)


def end(dataset: Dataset, audit: Audit, outcome: str) -> None:
    """Stop an audit for good. If it had passed, its accepted labels are open again."""
    audit.state, audit.outcome = Audit.State.ENDED, outcome
    audit.save(update_fields=["state", "outcome"])
    if Certificate.objects.filter(audit=audit).update(withdrawn_at=timezone.now()):
        source = Case(When(source=Source.ACCEPTED, then=Value(Source.OPEN)), default=F("source"))
        covered = Item.objects.scan(dataset).filter(certificate=audit.certificate)
        covered.update(source=source, certificate=None, accepted_label=None, confidence=None)
        _count_accepted(dataset)
        summary = {"id": audit.certificate.pk, "because": outcome}
        webhooks.emit(dataset, "certificate.withdrawn", certificate=summary)
        # The reopened rows may be duplicates of its items, and it never weighed them.
        for running in dataset.audits.running():
            end(dataset, running, "A certificate was withdrawn meanwhile.")
    stop_asking(dataset)


def stop_asking(dataset: Dataset) -> None:
    """Drop the gate's queries, and leases on items that have a label by now."""
    dataset.queries.waiting().filter(reason__in=GATE_REASONS).delete()
    needless = dataset.queries.leased().first_opinions().exclude(item__source=Source.OPEN)
    needless.update(state=Query.State.LAPSED)


def withdrawals(dataset: Dataset) -> int:
    return dataset.certificates.exclude(withdrawn_at=None).count()


def risks_since_certificate(dataset: Dataset) -> list[float]:
    last = dataset.certificates.last()
    since = dataset.audits.filter(pk__gt=last.audit_id if last else 0)
    return list(since.values_list("evidence__risk", flat=True))


def _count_accepted(dataset: Dataset) -> None:
    """The other counts do not change, and an import that is completing has yet to add to them."""
    dataset.accepted_count = dataset.items.filter(source=Source.ACCEPTED).count()
