"""What all of Fewlabel's commands share."""

import os
import re
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from labeling.errors import BadInput, Refusal
from labeling.models import Dataset
from labeling.schema import prepare_database
from labeling.services.access import OPERATOR, get_dataset


class FewlabelCommand(BaseCommand):
    """Sets up the embedded database as needed, and shows a refusal as a plain message."""

    requires_system_checks = []
    needs_database = True
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback",
        "--no-color", "--force-color",
    }  # fmt: skip

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_database:
                prepare_database()
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None
        except BrokenPipeError:  # The reader, such as `head`, has seen enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
        except OperationalError as error:
            raise CommandError(f"The database failed: {error}") from None
        except OSError as error:
            raise CommandError(str(error)) from None
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None


def add_column_options(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("--kind", choices=Dataset.Kind.values, help="default: guessed")
    option("--id-column", metavar="C", help="default: the one named id")
    option(
        "--text-column",
        metavar="C",
        action="append",
        help="repeat it for several; default: the one named text",
    )
    option("--label-column", metavar="C", help="default: the one named label")
    option("--feature-columns", metavar="C", nargs="+", help="default: all but ids and the label")
    option("--vector-column", metavar="C", help="your own vectors; default: vector or embedding")
    option("--encoding", metavar="E", help="such as cp1250, for a file that is not UTF-8")
    option("--sheet", metavar="NAME", help="of a workbook; default: the largest")


def column_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those of `add_column_options` that `Reading` takes."""
    columns = ("id_column", "text_column", "label_column", "feature_columns", "vector_column")
    return {name: options[name] for name in (*columns, "encoding", "sheet")}


def find_dataset(name: str) -> Dataset | None:
    """By its name, or by `id:N`."""
    if re.fullmatch(r"id:[0-9]+", name):
        return get_dataset(user=OPERATOR, dataset_id=int(name[3:]))
    found = list(Dataset.objects.filter(name=name.strip()))
    if len(found) > 1:
        ids = ", ".join(f"id:{dataset.pk}" for dataset in found)
        raise BadInput(f"Several data sets are named {name!r}. Give one of: {ids}.")
    return found[0] if found else None
