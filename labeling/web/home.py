from django.http import HttpRequest, HttpResponse

from labeling.models import Dataset
from labeling.web.pages import page, show, user_of


@page
def home(request: HttpRequest) -> HttpResponse:
    return show(
        request, "home.html", datasets=Dataset.objects.open_to(user_of(request)).order_by("-id")
    )
