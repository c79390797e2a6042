from collections.abc import Iterator

import numpy as np
from django.db import transaction
from django.urls import reverse
from sklearn.datasets import load_digits

from labeling.files.pictures import picture_of
from labeling.models import Dataset, User
from labeling.services import datasets, items, people
from labeling.services.ingest import NewItem
from workers.management.commands import serve

USER = "demo"
NAME = "Handwritten digits"


class Command(serve.Command):
    help = "Serve a real data set, ready to label, and print a link that signs you in."

    def greet(self, url: str) -> None:
        user, dataset = _set_up()
        link = people.sign_in_path(user=user, then=reverse("label", args=[dataset.pk]))
        self.stdout.write(f"{dataset.item_count:,} handwritten digits are ready to label.")
        self.stdout.write("A few hundred answers get the rest labelled, with a certificate.")
        self.stdout.write("This link signs you in, once. Ctrl-C stops the server.")
        self.stdout.write(f"\n  {url}{link}\n\n")


@transaction.atomic
def _set_up() -> tuple[User, Dataset]:
    user = User.objects.filter(username=USER).first() or people.create_user(name=USER)
    dataset = Dataset.objects.open_to(user).filter(name=NAME).first()
    if dataset is None:
        digits = [str(digit) for digit in range(10)]
        dataset = datasets.create_dataset(user=user, name=NAME, kind="image", classes=digits)
        items.add_items(user=user, dataset=dataset, items=list(_digits()))
    return user, dataset


def _digits() -> Iterator[NewItem]:
    """The UCI optical digits of Alpaydin and Kaynak that ship with scikit-learn, unlabelled."""
    for number, ink in enumerate(load_digits().images):
        picture = picture_of((255 - ink * 255 / 16).astype(np.uint8))
        yield NewItem(f"Digit {number}", number, {}, picture=picture)
