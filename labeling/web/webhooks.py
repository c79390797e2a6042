"""An owner's page for a data set's webhooks and their recent deliveries."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from labeling.errors import BadInput
from labeling.models import Dataset
from labeling.models.webhooks import Webhook
from labeling.services import webhooks
from labeling.services.access import Role
from labeling.web.pages import dataset_page, posted, refusals_in, show, user_of

RECENT = 10


class WebhookForm(forms.Form):
    url = forms.CharField(
        label="URL", widget=forms.URLInput({"placeholder": "https://example.com/fewlabel"})
    )
    events = forms.MultipleChoiceField(
        choices=Webhook.Event.choices,
        initial=Webhook.Event.values,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one event."},
    )


class ActionForm(forms.Form):
    webhook = forms.IntegerField()
    action = forms.ChoiceField(
        choices=[(each, each) for each in ("ping", "pause", "resume", "delete")]
    )


@dataset_page(Role.OWNER)
def manage(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    user, form = user_of(request), WebhookForm(posted(request, "add"))
    if posted(request, "action"):
        messages.success(request, _act(request, dataset))
        return redirect("webhooks", dataset.pk)
    if form.is_valid():
        with refusals_in(form):
            webhooks.add_webhook(user=user, dataset=dataset, **form.cleaned_data)
            messages.success(request, "The webhook is added.")
            return redirect("webhooks", dataset.pk)
    listed = [
        (webhook, webhook.deliveries.order_by("-id")[:RECENT])
        for webhook in webhooks.list_webhooks(user=user, dataset=dataset)
    ]
    return show(request, "api/webhooks.html", dataset, form=form, webhooks=listed)


def _act(request: HttpRequest, dataset: Dataset) -> str:
    """Do what a webhook's button says, and tell what happened."""
    form = ActionForm(request.POST)
    if not form.is_valid():
        raise BadInput("The form is incomplete. Reload the page and try again.")
    user, webhook_id = user_of(request), form.cleaned_data["webhook"]
    match form.cleaned_data["action"]:
        case "ping":
            webhooks.ping(user=user, dataset=dataset, webhook_id=webhook_id)
            return "A test message is on its way. Reload the page to see the reply."
        case "delete":
            webhooks.delete_webhook(user=user, dataset=dataset, webhook_id=webhook_id)
            return "The webhook is deleted."
        case action:
            active = action == "resume"
            webhooks.change_webhook(
                user=user, dataset=dataset, webhook_id=webhook_id, active=active
            )
            return "The webhook is resumed." if active else "The webhook is paused."
