from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from labeling.services import classes
from labeling.web.keys import KEYS, assign_keys

names = st.lists(st.text("0123aAbß ", min_size=1, max_size=3), max_size=45)


@settings(derandomize=True, deadline=None)
@given(names, names)
def test_keys_are_distinct_and_later_classes_move_none(first, later):
    keys = assign_keys(first + later)
    assert keys[: len(first)] == assign_keys(first)
    assert len(set(keys) - {""}) == min(len(keys), len(KEYS))


def test_a_class_named_like_a_key_gets_that_key():
    assert assign_keys(["cat", "dog"]) == ["1", "2"]
    assert assign_keys(["0", "1", "10", "2", "Z"]) == ["0", "1", "a", "2", "z"]


def test_archiving_a_class_moves_no_other_key(client, owner, tickets):
    classes.add_classes(user=owner, dataset=tickets, names=["account"])
    classes.archive_class(user=owner, dataset=tickets, class_id=tickets.classes.active()[0].pk)
    shown = client.get(reverse("label", args=[tickets.pk])).context["classes"]
    assert {each["name"]: each["key"] for each in shown} == {"delivery": "2", "account": "3"}
