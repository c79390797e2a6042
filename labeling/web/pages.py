"""What all views share: the signed-in user, their data set, and refusals shown in forms."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from labeling.errors import BadInput, Conflict, TooLarge
from labeling.models import Dataset, Member, User
from labeling.services import access

View = Callable[..., HttpResponse]


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def page(view: View) -> View:
    """For signed-in users, and never from the browser's cache."""
    return never_cache(login_required(view))


def dataset_page(role: Member.Role) -> Callable[[View], View]:
    """A page for members with at least this role. The view gets the data set for its id."""

    def decorate(view: View) -> View:
        @wraps(view)
        def with_dataset(request: HttpRequest, dataset_id: int, **arguments: int) -> HttpResponse:
            dataset = access.get_dataset(user=user_of(request), dataset_id=dataset_id, role=role)
            return view(request, dataset, **arguments)

        return page(with_dataset)

    return decorate


def show(
    request: HttpRequest, template: str, dataset: Dataset | None = None, **context: Any
) -> HttpResponse:
    role = dataset and access.role_of(user_of(request), dataset)
    return render(request, template, context | {"dataset": dataset, "role": role})


def posted(request: HttpRequest, button: str | None = None) -> QueryDict | None:
    """The data to bind a form to. On a page with several forms, `button` names this one's."""
    sent = request.method == "POST" and (button is None or button in request.POST)
    return request.POST if sent else None


@contextmanager
def refusals_in(form: BaseForm) -> Iterator[None]:
    """Put a refusal that the user can mend above the form, which keeps what they typed."""
    try:
        yield
    except (BadInput, Conflict, TooLarge) as refusal:
        form.add_error(None, str(refusal))
