"""The trained model: try it on new items, and download it."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect

from labeling.api.model import model_response
from labeling.errors import BadInput, Conflict, NotFound, NotNow
from labeling.files.writers import write_csv
from labeling.models import Dataset
from labeling.services import predictions
from labeling.services.access import Role
from labeling.services.ingest import NewItem
from labeling.services.predictions import MOST_ITEMS
from labeling.web.excerpts import excerpt
from labeling.web.fields import LinesField
from labeling.web.pages import dataset_page, posted, refusals_in, show, user_of

SHOWN = 100
WAIT_SECONDS = 3
CLOSE_CALL = 0.2
# No column is called "label", so that importing the file never makes these human labels.
_OURS = ("suggestion", "confidence")


class NewItemsForm(forms.Form):
    texts = LinesField(required=False, rows=4)
    file = forms.FileField(
        required=False,
        help_text=f"CSV, Excel, JSON or Parquet with this data set's columns, "
        f"and up to {MOST_ITEMS:,} rows.",
    )

    def __init__(self, dataset: Dataset, *sent: Any) -> None:
        super().__init__(*sent)
        self.columns = dataset.columns_with("feature")
        if dataset.kind != Dataset.Kind.TEXT or dataset.columns_with("vector"):
            del self.fields["texts"]
        if dataset.kind == Dataset.Kind.IMAGE:
            self.fields["file"].help_text = "One image, or a ZIP of them."
        elif "texts" in self.fields:
            self.fields["file"].label = "Or a file"

    def items(self) -> list[NewItem]:
        lines = self.cleaned_data.get("texts", [])
        if bool(lines) == bool(self.cleaned_data["file"]):
            either = "Type some texts or choose a file, but not both."
            raise BadInput(either if "texts" in self.fields else "Choose a file.")
        empty = dict.fromkeys(self.columns)
        return [NewItem("", None, empty | {self.columns[0]: line}) for line in lines]


@dataset_page(Role.REVIEWER)
def model(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = NewItemsForm(dataset, posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_in(form):
            sent = {"items": form.items(), "file": form.cleaned_data["file"]}
            asked = predictions.predict(user=user_of(request), dataset=dataset, **sent)
            return redirect("prediction", dataset.pk, predictions.wait_for(asked, WAIT_SECONDS).pk)
    ready = predictions.has_labels(dataset)
    return show(request, "model/page.html", dataset, form=form, ready=ready)


@dataset_page(Role.REVIEWER)
def prediction(request: HttpRequest, dataset: Dataset, prediction_id: int) -> HttpResponse:
    found = predictions.get_prediction(
        user=user_of(request), dataset=dataset, prediction_id=prediction_id
    )
    results, columns = found.results or [], dataset.columns_with("feature")
    named = dataset.kind == Dataset.Kind.TABLE
    rows = [
        each | {"item": _summary(each["data"], columns, named)} | _runner_up(each)
        for each in results[:SHOWN]
    ]
    tally = Counter(each["label"] for each in results if each["label"] is not None)
    context = {"rows": rows, "count": len(results), "tally": tally.most_common()}
    return show(request, "model/prediction.html", dataset, prediction=found, **context)


@dataset_page(Role.REVIEWER)
def prediction_file(request: HttpRequest, dataset: Dataset, prediction_id: int) -> Any:
    results = predictions.get_prediction(
        user=user_of(request), dataset=dataset, prediction_id=prediction_id
    ).results
    if results is None:
        raise NotFound("This prediction has no results.")
    columns = list(dict.fromkeys(name for each in results for name in each["data"]))
    rows = (
        [each["external_id"], *map(each["data"].get, columns), each["label"], each["confidence"]]
        for each in results
    )
    key = next(iter(dataset.columns_with("id")), "id")
    own = (f"{name}_original" if name in (key, *_OURS) else name for name in columns)
    return StreamingHttpResponse(
        write_csv([key, *own, *_OURS], rows),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="predictions.csv"'},
    )


@dataset_page(Role.OWNER)
def model_file(request: HttpRequest, dataset: Dataset) -> Any:
    try:
        file = predictions.open_model(user=user_of(request), dataset=dataset)
    except (Conflict, NotNow) as refusal:
        messages.error(request, str(refusal))
        return redirect("model", dataset.pk)
    return model_response(dataset, file)


def _summary(data: dict[str, Any], columns: list[str], named: bool) -> str:
    """A file may spell the columns' names another way."""
    shown = [name for name in columns if name in data] or list(data)
    return "".join(piece for piece, _ in excerpt(data, shown, "", named=named))


def _runner_up(result: dict[str, Any]) -> dict[str, Any]:
    ranked = sorted(result["probabilities"].items(), key=lambda pair: -pair[1])
    if len(ranked) < 2:
        return {}
    first, second = ranked[0][1], ranked[1][1]
    return {"next": ranked[1], "unsure": first < 0.5 or first - second < CLOSE_CALL}
