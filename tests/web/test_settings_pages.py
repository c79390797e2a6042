import pytest
from django.urls import reverse

from labeling.models import Dataset
from labeling.services import classes, people
from tests.web.reading import words

GENERAL = {"name": "Tickets", "target": "95", "method": "auto", "strategy": "auto"}


@pytest.fixture
def post(client, tickets):
    def send(name, data, *ids):
        return client.post(reverse(name, args=[tickets.pk, *ids]), data, follow=True)

    return send


@pytest.fixture
def fees(owner, tickets):
    return classes.add_classes(user=owner, dataset=tickets, names=["fees"])[0]


def test_settings_are_saved_with_the_target_as_a_share(post, tickets):
    changes = {"name": "Renamed", "method": "poisson", "strategy": "margin", "budget": 300}
    post("settings", changes | {"target": "99.9", "synthesis": "on"})
    saved = Dataset.objects.values(*changes, "target", "synthesis").get()
    assert saved == changes | {"target": 0.999, "synthesis": True}


@pytest.mark.parametrize(
    ("wrong", "cause"), [({"target": "100"}, "99.9"), ({"budget": "0"}, "The budget is a number")]
)
def test_a_refused_setting_changes_nothing_and_keeps_the_form(post, wrong, cause):
    page = post("settings", GENERAL | {"name": "Typed"} | wrong)
    assert cause in words(page)
    assert 'value="Typed"' in page.text
    assert Dataset.objects.get().name == "Tickets"


def test_a_class_is_renamed_and_described(post, fees):
    page = post("class", {"edit": "", "name": "charges", "description": "Any fee"}, fees.pk)
    assert "chargesAny fee" in words(page)


def test_renaming_a_class_to_another_suggests_merging(post, fees):
    page = post("class", {"edit": "", "name": "Billing", "description": "Typed"}, fees.pk)
    assert "Merge the two instead" in words(page)
    assert "Typed</textarea>" in page.text


def test_a_class_is_merged_into_the_chosen_one(post, tickets, fees):
    billing = tickets.classes.get(name="billing")
    post("class", {"merge": "", "into": billing.pk}, fees.pk)
    assert tickets.classes.get(name="fees").merged_into == billing


def test_archiving_needs_a_tick_and_leaves_two_classes(post, tickets, fees):
    post("class", {"archive": ""}, fees.pk)
    assert tickets.classes.active().count() == 3
    post("class", {"archive": "", "consent": "on"}, fees.pk)
    page = post("class", {"archive": "", "consent": "on"}, tickets.classes.active()[0].pk)
    assert "That would leave one class only" in words(page)
    assert tickets.classes.active().count() == 2


def test_a_member_is_added_by_name(post, tickets):
    assert "There is no user second" in words(post("members", {"name": "second", "role": "owner"}))
    second = people.create_user(name="second")
    post("members", {"name": "second", "role": "reviewer"})
    assert tickets.members.get(user=second).role == "reviewer"


def test_an_owner_steps_down_only_when_there_is_another(post, tickets):
    step_down = {"name": "first", "role": "annotator"}
    assert "would have no owner" in words(post("members", step_down))
    tickets.members.create(user=people.create_user(name="second"), role="owner")
    assert post("members", step_down).request["PATH_INFO"] == reverse("dataset", args=[tickets.pk])


def test_deleting_takes_the_name(post):
    assert "Nothing was deleted" in words(post("delete", {"name": "yes"}))
    assert Dataset.objects.exists()
    post("delete", {"name": "Tickets"})
    assert not Dataset.objects.exists()
