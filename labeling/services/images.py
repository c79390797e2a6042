"""The image files of items. Each import has a folder, and a file is named by its content."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO

from django.core.files.storage import default_storage

from labeling import storage
from labeling.errors import NotFound
from labeling.files.pictures import CONTENT_TYPES, THUMBNAIL, UPRIGHT, Picture
from labeling.models import Dataset, Import, Item, User


def store_pictures(origin: Import, pictures: Sequence[tuple[int, Picture]]) -> list[str]:
    """Gives the name of each, which comes with its group."""
    names, files = [], {}
    for group, picture in pictures:
        names.append(name := f"{_folder(origin)}/{group % 2**64:016x}{picture.suffix}")
        files[name] = picture.content
        files |= {name + suffix: content for suffix, content in picture.copies.items()}
    storage.keep(files)
    return names


def remove_pictures(origin: Import) -> None:
    storage.remove_all(_folder(origin))


def open_image(*, user: User, item_id: int, thumbnail: bool = False) -> tuple[IO[bytes], str]:
    """The file to show, and its media type."""
    mine = Item.objects.visible().filter(dataset__in=Dataset.objects.open_to(user))
    original = mine.filter(pk=item_id).values_list("image", flat=True).first()
    suffixes = [THUMBNAIL, UPRIGHT, ""] if thumbnail else [UPRIGHT, ""]
    for name in [original + suffix for suffix in suffixes] if original else []:
        with suppress(FileNotFoundError):
            return default_storage.open(name), CONTENT_TYPES[PurePosixPath(name).suffix]
    raise NotFound("There is no such image.")


def names_with_copies(dataset: Dataset) -> Iterator[str]:
    """The original of each visible item, even a lost one, and the copies that there are of it."""
    stored = set(storage.walk(f"{storage.folder_of(dataset)}/images"))
    originals = dataset.items.visible().exclude(image="").values_list("image", flat=True)
    for name in originals.distinct().iterator():
        yield name
        yield from stored & {name + THUMBNAIL, name + UPRIGHT}


def _folder(origin: Import) -> str:
    assert origin.dataset is not None
    return f"{storage.folder_of(origin.dataset)}/images/{origin.pk}"
