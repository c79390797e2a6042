"""An owner's page for a data set's members and invitations."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from labeling.models import Dataset
from labeling.services import invitations, people
from labeling.services.access import Role, role_of
from labeling.web.fields import RowForm
from labeling.web.pages import dataset_page, posted, refusals_in, show, user_of


class MemberForm(forms.Form):
    name = forms.CharField(label="User name")
    role = forms.ChoiceField(choices=Role.choices)


class RemovalForm(forms.Form):
    name = forms.CharField()


class InvitationForm(forms.Form):
    note = forms.CharField(label="For whom (optional)", required=False)
    role = forms.ChoiceField(choices=Role.choices)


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


def _changed(request: HttpRequest, dataset: Dataset, message: str) -> HttpResponse:
    """On to a page that the user may still see."""
    messages.success(request, message)
    role = role_of(user_of(request), dataset)
    if role is None:
        return redirect("home")
    return redirect("members" if role == Role.OWNER else "dataset", dataset.pk)
