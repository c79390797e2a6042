"""Adding, renaming, merging and archiving classes, and what each does to certificates."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from labeling import limits
from labeling.errors import BadInput, Conflict, NotFound, TooLarge
from labeling.files.values import check_values, class_key
from labeling.models import Dataset, Item, LabelClass, User
from labeling.models.team import Doubt, Proposal
from labeling.prepared import prepared
from labeling.services import audits, jobs
from labeling.services.access import Role, locked, require
from labeling.services.labels import look_for_mistakes, relabel

State, Source = LabelClass.State, Item.Source
NOTE_CHARACTERS = 2_000


def clean_name(name: str, what: str) -> str:
    check_values({"name": name}, f"The name of the {what}")
    if not name.strip():
        raise BadInput(f"A {what} needs a name.")
    if len(name.strip()) > limits.NAME_CHARACTERS:
        raise BadInput(
            f"The {what} name {name[:40]!r}... is over {limits.NAME_CHARACTERS} characters long."
        )
    return name.strip()


def clean_text(text: str, what: str, limit: int = NOTE_CHARACTERS) -> str:
    check_values({what: text}, "What was sent")
    if len(text.strip()) > limit:
        raise BadInput(f"The {what} has {len(text.strip()):,} characters; the limit is {limit:,}.")
    return text.strip()


def find_class(dataset: Dataset, name: str | int) -> LabelClass:
    """The class of this id, or this name in any letter case, also after it was merged away."""
    key = name if isinstance(name, int) else class_key(clean_name(name, "class"))
    found = _known_as(dataset.pk, key, field="pk" if isinstance(name, int) else "key")
    if not found:
        gone = "That class was archived, or is not of this data set."
        raise BadInput(gone if isinstance(name, int) else unknown_class(dataset, name))
    return next((each for each in found if each.key == key), found[0])


@prepared
def _known_as(dataset: int, value: str | int, *, field: str) -> QuerySet[LabelClass]:
    named = LabelClass.objects.filter(dataset=dataset, **{field: value})
    return LabelClass.objects.active().filter(
        pk__in=named.values(now=Coalesce("merged_into", "id", output_field=LabelClass._meta.pk))
    )


def new_names(dataset: Dataset, names: Sequence[str]) -> list[str]:
    """The names that `find_class` would refuse."""
    known = dataset.classes.filter(Q(state=State.ACTIVE) | Q(merged_into__state=State.ACTIVE))
    keys = set(known.values_list("key", flat=True))
    return [name for name in names if class_key(name) not in keys]


def unknown_class(dataset: Dataset, name: str) -> str:
    names = list(dataset.classes.active().values_list("name", flat=True))
    listed = ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
    return f"Unknown class {name!r}. The classes are: {listed or 'none yet'}."


def reserve_class(dataset: Dataset, name: str) -> LabelClass:
    """The class of this name, made pending if it is new. Call with the data set locked."""
    name = clean_name(name, "class")
    current = dataset.classes.filter(state__in=[State.PENDING, State.ACTIVE])
    if found := current.filter(key=class_key(name)).first():
        return found
    if current.count() >= limits.CLASSES:
        raise TooLarge(
            f"A data set has at most {limits.CLASSES:,} classes. Is this the right label column?"
        )
    return dataset.classes.create(name=name, key=class_key(name), state=State.PENDING)


def activate(dataset: Dataset, classes: Sequence[LabelClass]) -> None:
    """Call with the data set locked. Nobody could choose a new class in an audit, so all end."""
    pending = dataset.classes.filter(pk__in=[each.pk for each in classes], state=State.PENDING)
    if pending.update(state=State.ACTIVE):
        dataset.classes_version += 1
        wished = dataset.proposals.open().filter(key__in=[each.key for each in classes])
        wished.update(state=Proposal.State.ACCEPTED)
        for audit in dataset.audits.watched():
            audits.end(dataset, audit, "A class was added.")


def add_classes(*, user: User, dataset: Dataset, names: Sequence[str]) -> list[LabelClass]:
    """This withdraws every certificate, unless all the classes exist already."""
    require(user, dataset, Role.OWNER)
    with locked(dataset):
        classes = list(dict.fromkeys(reserve_class(dataset, name) for name in names))
        activate(dataset, classes)
        jobs.setup_changed(dataset)
    return classes


def edit_class(
    *,
    user: User,
    dataset: Dataset,
    class_id: int,
    name: str | None = None,
    description: str | None = None,
) -> LabelClass:
    require(user, dataset, Role.OWNER)
    with locked(dataset):
        edited = get_class(dataset, class_id)
        if name is not None:
            edited.name = clean_name(name, "class")
            edited.key = class_key(name)
            others = dataset.classes.filter(state__in=[State.PENDING, State.ACTIVE])
            if others.exclude(pk=class_id).filter(key=edited.key).exists():
                raise Conflict(f"There is a class {edited.name!r} already. Merge the two instead.")
        if description is not None:
            edited.description = clean_text(description, "description")
        edited.save()
        jobs.setup_changed(dataset)
    return edited


def merge_class(*, user: User, dataset: Dataset, class_id: int, into: str) -> LabelClass:
    """Move everything to the class named `into`. This adds no error, so certificates stay."""
    require(user, dataset, Role.OWNER)
    with locked(dataset):
        old, new = get_class(dataset, class_id), find_class(dataset, into)
        if old == new:
            raise BadInput("A class cannot be merged into itself.")
        _retire(dataset, old, State.MERGED, new)
        # A duel goes on with the rows disputed at the freeze, and some no longer are.
        for audit in dataset.audits.running().filter(verdict=""):
            audits.end(dataset, audit, "Two classes were merged during the duel.")
        dataset.classes.filter(merged_into=old).update(merged_into=new)
        dataset.items.filter(source=Source.HUMAN, human_label=old).update(human_label=new)
        _accepted_as(dataset, old).update(accepted_label=new)
        _reconsider_doubts(dataset)
        jobs.setup_changed(dataset)
    return new


def archive_class(*, user: User, dataset: Dataset, class_id: int) -> None:
    """Reopen its items. The answers that named it are kept, but no longer count as labels."""
    require(user, dataset, Role.OWNER)
    with locked(dataset):
        old = get_class(dataset, class_id)
        _retire(dataset, old, State.ARCHIVED)
        for audit in dataset.audits.running():
            audits.end(dataset, audit, "A class was archived.")
        reopened = {"certificate": None, "accepted_label": None, "confidence": None}
        accepted = _accepted_as(dataset, old)
        dataset.accepted_count -= accepted.filter(source=Source.ACCEPTED).update(
            source=Source.OPEN, **reopened
        )
        accepted.update(**reopened)
        human = dataset.items.filter(source=Source.HUMAN, human_label=old)
        groups = set(human.values_list("group", flat=True))
        human.update(**reopened)
        relabel(dataset, groups)
        _reconsider_doubts(dataset)
        jobs.setup_changed(dataset)


def get_class(dataset: Dataset, class_id: int) -> LabelClass:
    found = dataset.classes.active().filter(pk=class_id).first()
    if found is None:
        raise NotFound("There is no such class.")
    return found


def _accepted_as(dataset: Dataset, label: LabelClass) -> QuerySet[Item]:
    if not dataset.certificates.filter(withdrawn_at=None).exists():
        return Item.objects.none()
    return Item.objects.scan(dataset).filter(accepted_label=label)


def _reconsider_doubts(dataset: Dataset) -> None:
    """Votes that differed may now agree, or be void, and a suggested class may be gone."""
    found = dataset.doubts.exclude(kind=Doubt.Kind.FLAG)
    groups = set(found.values_list("group", flat=True))
    if groups:
        found.delete()
        relabel(dataset, groups)
        look_for_mistakes(dataset)


def _retire(
    dataset: Dataset, old: LabelClass, state: LabelClass.State, into: LabelClass | None = None
) -> None:
    if dataset.classes.active().count() <= 2:
        raise Conflict("That would leave one class only. A data set needs at least two.")
    if dataset.jobs.unfinished().exclude(subject=None).exists():
        raise Conflict("An import is running. Change the class once it has finished.")
    old.state, old.merged_into = state, into
    old.save()
    dataset.classes_version += 1
