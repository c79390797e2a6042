"""A certificate with its evidence, to print or to download."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.http import content_disposition_header

from labeling.errors import NotFound
from labeling.models import Dataset
from labeling.services.access import Role
from labeling.services.overview import describe_certificate
from labeling.web.pages import dataset_page, show


@dataset_page(Role.ANNOTATOR)
def page(request: HttpRequest, dataset: Dataset, certificate_id: int) -> HttpResponse:
    number, described = _numbered(dataset, certificate_id)
    context = {"number": number, "c": described, "total_risk": 1 - described["confidence"]}
    return show(request, "certificate.html", dataset, **context)


@dataset_page(Role.ANNOTATOR)
def file(request: HttpRequest, dataset: Dataset, certificate_id: int) -> HttpResponse:
    number, described = _numbered(dataset, certificate_id)
    return JsonResponse(
        {"dataset": dataset.name} | described,
        json_dumps_params={"indent": 2, "ensure_ascii": False},
        headers={
            "Content-Disposition": content_disposition_header(True, f"certificate-{number}.json")
        },
    )


def _numbered(dataset: Dataset, certificate_id: int) -> tuple[int, dict[str, Any]]:
    for number, certificate in enumerate(dataset.certificates.all(), 1):
        if certificate.pk == certificate_id:
            return number, describe_certificate(certificate)
    raise NotFound("There is no such certificate.")
