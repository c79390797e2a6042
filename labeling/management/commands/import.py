import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from labeling.errors import BadInput
from labeling.management.base import (
    FewlabelCommand,
    add_column_options,
    column_options,
    find_dataset,
)
from labeling.models import Dataset, Import, Job
from labeling.services import datasets, deletion, imports, jobs, overview, people
from labeling.services.access import OPERATOR
from labeling.services.classes import add_classes, new_names


class Command(FewlabelCommand):
    help = "Create a data set from a file or a folder of images, or add their items to one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset", help="its name, or id:N for an existing one")
        parser.add_argument("file", type=Path, help="a table, a text file, or images")
        add_column_options(parser)
        parser.add_argument("--classes", nargs="+", default=[], metavar="NAME", help="to declare")
        parser.add_argument(
            "--add-classes",
            action="store_true",
            help="make new labels classes, which withdraws the data set's certificates",
        )
        parser.add_argument("--owner", metavar="USER", help="besides the admins")

    def handle(self, *, file: Path, **options: Any) -> None:
        dataset = existing = find_dataset(options["dataset"])
        if existing and options["kind"] not in (None, existing.kind):
            raise BadInput(f"{existing} is a {existing.kind} data set.")
        costly = existing and existing.accepted_count and new_names(existing, options["classes"])
        if costly and not options["add_classes"]:
            raise BadInput("A new class withdraws the certificates. Confirm with --add-classes.")
        owner = options["owner"] and people.find_user(options["owner"])
        staged = _stage(file)
        try:
            dataset = dataset or _create(staged, options)
            if existing and options["classes"]:
                add_classes(user=OPERATOR, dataset=existing, names=options["classes"])
            job = _import(dataset, staged, options)
        except BaseException:
            imports.abandon_import(staged)
            if dataset and not existing:
                deletion.delete_dataset(user=OPERATOR, dataset=dataset)
            raise
        if owner:
            people.set_member(user=OPERATOR, dataset=dataset, name=owner.username, role="owner")
        dataset.refresh_from_db()
        report = Import.objects.get(job=job).report
        self.stdout.write(
            f"{dataset} (id {dataset.pk}): {report['added']:,} items added, "
            f"{report['duplicates']:,} already there, {report['labelled']:,} labelled."
        )
        for note in report.get("notes", []):
            self.stdout.write(note)
        if dataset.classes.active().count() < 2:
            self.stdout.write(overview.next_step(dataset))


def _stage(path: Path) -> Import:
    if path.is_dir():
        return imports.stage_folder(user=OPERATOR, folder=path)
    with path.open("rb") as content:
        return imports.stage_file(user=OPERATOR, file=File(content))


def _create(staged: Import, options: dict[str, Any]) -> Dataset:
    kind = options["kind"] or imports.read_staged(staged, Dataset(), **column_options(options)).kind
    return datasets.create_dataset(
        user=OPERATOR, name=options["dataset"], kind=kind, classes=options["classes"]
    )


def _import(dataset: Dataset, staged: Import, options: dict[str, Any]) -> Job:
    """Run the job here, or wait for the worker that took it first."""
    job = imports.start_import(
        user=OPERATOR,
        dataset=dataset,
        staged=staged,
        add_classes=options["add_classes"],
        **column_options(options),
    )
    while Job.objects.unfinished().filter(pk=job.pk).exists():
        if not jobs.run(job.pk, imports.run_import):
            jobs.sweep()
            for earlier in dataset.jobs.ready().filter(kind=Job.Kind.IMPORT, pk__lt=job.pk)[:1]:
                jobs.run(earlier.pk, imports.run_import)
            time.sleep(0.2)
    job.refresh_from_db()
    if job.state == Job.State.FAILED:
        raise BadInput(f"{job.error} Nothing was imported.")
    return job
