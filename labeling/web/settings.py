"""An owner's pages for a data set's settings, its members and its deletion."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from labeling.models import Dataset
from labeling.services import datasets, deletion, invitations, people
from labeling.services.access import Role, role_of
from labeling.web.pages import dataset_page, posted, refusals_in, show, user_of
from labeling.web.settings_forms import (
    DeleteForm,
    GeneralForm,
    InvitationForm,
    MemberForm,
    RemovalForm,
    RowForm,
)


@dataset_page(Role.OWNER)
def general(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = GeneralForm(posted(request), dataset=dataset)
    if form.is_valid():
        with refusals_in(form):
            datasets.update_dataset(user=user_of(request), dataset=dataset, **form.changes())
            messages.success(request, "The settings are saved.")
            return redirect("settings", dataset.pk)
    return show(request, "settings/general.html", dataset, form=form)


@dataset_page(Role.OWNER)
def members(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """A new invitation's link goes straight into this reply, so it is kept nowhere."""
    user, link = user_of(request), None
    invite = InvitationForm(posted(request, "invite"), prefix="invite")
    removal = RemovalForm(posted(request, "remove"))
    form = MemberForm(None if invite.is_bound or removal.is_bound else posted(request))
    if form.is_valid():
        with refusals_in(form):
            member = people.set_member(user=user, dataset=dataset, **form.cleaned_data)
            return _changed(request, dataset, f"{member.user} now has the role of {member.role}.")
    if removal.is_valid():
        with refusals_in(removal):
            name = removal.cleaned_data["name"]
            people.remove_member(user=user, dataset=dataset, name=name)
            return _changed(request, dataset, f"{name} is removed. Their answers stay.")
    if invite.is_valid():
        with refusals_in(invite):
            _, secret = invitations.invite(user=user, dataset=dataset, **invite.cleaned_data)
            link = request.build_absolute_uri(reverse("invitation", args=[secret]))
            invite = InvitationForm(prefix="invite")
    return show(
        request,
        "settings/members.html",
        dataset,
        form=form,
        invite=invite,
        removal=removal,
        link=link,
        days=invitations.DAYS,
        members=people.members_of(user=user, dataset=dataset),
        invitations=invitations.open_invitations(user=user, dataset=dataset),
        roles=Role.choices,
    )


@dataset_page(Role.OWNER)
def revoke_invitation(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = RowForm(posted(request))
    if form.is_valid():
        chosen = form.cleaned_data["id"]
        invitations.revoke(user=user_of(request), dataset=dataset, invitation_id=chosen)
        messages.success(request, "The invitation is revoked.")
    return redirect("members", dataset.pk)


@dataset_page(Role.OWNER)
def delete(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = DeleteForm(posted(request), dataset=dataset)
    if form.is_valid():
        deletion.delete_dataset(user=user_of(request), dataset=dataset)
        messages.success(request, f"The data set {dataset.name} is deleted.")
        return redirect("home")
    return show(request, "settings/delete.html", dataset, form=form)


def _changed(request: HttpRequest, dataset: Dataset, message: str) -> HttpResponse:
    """On to a page that the user may still see."""
    messages.success(request, message)
    role = role_of(user_of(request), dataset)
    if role is None:
        return redirect("home")
    return redirect("members" if role == Role.OWNER else "dataset", dataset.pk)
