"""What handing out a query and storing its answer cost as a data set grows and fills up.

    python -m benchmarks.lease_cost [--database sqlite|postgresql] [--items 1000000]

It calls the services in one process, with no worker, so queries come from the open items and not
from a round's short queue. PostgreSQL runs on loopback without autovacuum, and its statistics date
from before the large import. Each database takes about 2 minutes.
"""

import argparse
import io
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from django.core.management import call_command
from django.db import connection

from benchmarks.report import machine, table
from tests.servers import Postgres

SMALL, CYCLES, LEFT_OPEN = 10_000, 100, 300


def states(large: int) -> Iterator[list[str]]:
    from benchmarks.in_process import HOME, sign_in  # Only once the database is chosen.
    from labeling.models import Answer, Dataset, Item, Query
    from labeling.services import access, answers, deletion, labels, queries

    user, _ = sign_in()

    def imported(count: int) -> Dataset:
        path, name = Path(HOME.name, "texts.csv"), str(count)
        path.write_text("text\n" + "".join(f"text {number}\n" for number in range(count)))
        options = ["--classes", "a", "b", "--owner", user.username]
        call_command("import", name, str(path), *options, stdout=io.StringIO())
        return Dataset.objects.get(name=name)

    def timed(state: str, dataset: Dataset) -> list[str]:
        leases, stores = [], []
        for _ in range(CYCLES):
            started = time.perf_counter()
            (query,) = queries.lease_queries(user=user, dataset=dataset, count=1)
            leased = time.perf_counter()
            answers.answer_query(user=user, query_id=query.pk, label="a")
            leases.append(leased - started)
            stores.append(time.perf_counter() - leased)
        return [state, *(f"{1000 * statistics.median(each):.1f} ms" for each in (leases, stores))]

    def work_through(dataset: Dataset, count: int) -> None:
        """Of every eleven items, ten are answered and one is skipped."""
        label = dataset.classes.first()
        for _ in range(count // 400):
            held = queries.lease_queries(user=user, dataset=dataset, count=440)
            with access.locked(dataset):
                for state, some in ("answered", held[:400]), ("skipped", held[400:]):
                    Query.objects.filter(pk__in=[each.pk for each in some]).update(state=state)
                given = {"dataset": dataset, "label": label, "how": "blind", "author": user}
                Answer.objects.bulk_create(
                    Answer(item=each.item, group=each.group, query=each, **given)
                    for each in held[:400]
                )
                dataset.answer_count += 400
                labels.labels_changed(dataset, [each.group for each in held[:400]])

    small = imported(SMALL)
    yield timed(f"{SMALL:,} items", small)
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")
    dataset = imported(large)
    yield timed(f"{large:,} items, right after their import", dataset)
    work_through(dataset, large // 50)
    yield timed(f"after {large // 50:,} answers and {large // 500:,} skips", dataset)
    with access.locked(dataset):
        unasked = dataset.items.filter(source=Item.Source.OPEN, queries=None)
        kept = list(unasked.values_list("id", flat=True)[:LEFT_OPEN])
        rest = dataset.items.filter(source=Item.Source.OPEN).exclude(pk__in=kept)
        dataset.accepted_count += rest.update(source=Item.Source.ACCEPTED)
        dataset.save()
    yield timed(f"with {LEFT_OPEN} items left open", dataset)
    yield timed(f"the {SMALL:,} items again, beside those", small)
    started = time.perf_counter()
    deletion.delete_dataset(user=user, dataset=dataset)
    print(f"\nDeleting the large data set returns in {time.perf_counter() - started:.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--items", type=int, default=1_000_000)
    options = parser.parse_args()
    with ExitStack() as stack:
        if options.database == "postgresql":
            os.environ["DATABASE_URL"] = stack.enter_context(Postgres("-c autovacuum=off")).url
        table([options.database, "Lease, median", "Answer"], states(options.items))
    print(machine())


if __name__ == "__main__":
    main()
