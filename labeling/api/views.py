from collections.abc import Iterator
from typing import cast

from django.http import FileResponse, HttpRequest, JsonResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.csrf import csrf_exempt
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api import replies, requests
from labeling.files.writers import FORMATS
from labeling.models import Dataset, User
from labeling.services import (
    access,
    answers,
    classes,
    datasets,
    exports,
    imports,
    items,
    jobs,
    overview,
    people,
    queries,
)


def _user(request: Request) -> User:
    return cast(User, request.user)


def _scope(request: Request, dataset_id: int) -> tuple[User, Dataset]:
    return _user(request), access.get_dataset(user=_user(request), dataset_id=dataset_id)


def health(request: HttpRequest) -> JsonResponse:
    Dataset.objects.exists()
    return JsonResponse({"status": "ok"})


@csrf_exempt
def unknown(request: HttpRequest) -> JsonResponse:
    """Also keeps Django from redirecting to a final slash, which would turn a POST into a GET."""
    return JsonResponse({"detail": "There is no such call. Is a final slash missing?"}, status=404)


@api_view(["GET", "POST"])
def dataset_list(request: Request) -> Response:
    if request.method == "POST":
        dataset = datasets.create_dataset(user=_user(request), **requests.NewDataset.read(request))
        return Response(replies.dataset_detail(dataset), status=201)
    mine = Dataset.objects.open_to(_user(request)).order_by("id")
    return Response([replies.dataset_summary(dataset) for dataset in mine])


@api_view(["GET", "PATCH", "DELETE"])
def dataset_detail(request: Request, dataset_id: int) -> Response:
    user, dataset = _scope(request, dataset_id)
    if request.method == "DELETE":
        datasets.delete_dataset(user=user, dataset=dataset)
        return Response(status=204)
    if request.method == "PATCH":
        datasets.update_dataset(user=user, dataset=dataset, **requests.DatasetChanges.read(request))
    return Response(replies.dataset_detail(dataset))


@api_view(["POST"])
def audit_now(request: Request, dataset_id: int) -> Response:
    user, dataset = _scope(request, dataset_id)
    job = datasets.request_audit(user=user, dataset=dataset)
    return Response(replies.job_detail(job), status=202)


@api_view(["POST"])
def import_file(request: Request, dataset_id: int) -> Response:
    user, dataset = _scope(request, dataset_id)
    access.require(user, dataset, access.Role.OWNER)  # Before the file takes up any space.
    options = requests.NewImport.read(request)
    staged = imports.stage_file(user=user, file=options.pop("file"))
    job = imports.start_import(user=user, dataset=dataset, staged=staged, **options)
    return Response(replies.job_detail(job), status=202)


@api_view(["GET"])
def job_detail(request: Request, job_id: int) -> Response:
    return Response(replies.job_detail(jobs.get_job(user=_user(request), job_id=job_id)))


@api_view(["POST"])
def add_items(request: Request, dataset_id: int) -> Response:
    user, dataset = _scope(request, dataset_id)
    report = items.add_items(user=user, dataset=dataset, items=requests.read_items(request))
    return Response(report, status=201 if report["added"] else 200)


@api_view(["GET"])
def item_image(request: Request, item_id: int) -> FileResponse:
    image = items.open_image(user=_user(request), item_id=item_id)
    return FileResponse(image, headers={"Cache-Control": "private, max-age=86400"})


@api_view(["POST"])
def set_member(request: Request, dataset_id: int) -> Response:
    user, dataset = _scope(request, dataset_id)
    body = requests.NewMember.read(request)
    member = people.set_member(user=user, dataset=dataset, name=body["user"], role=body["role"])
    return Response({"user": member.user.username, "role": member.role}, status=201)


@api_view(["GET", "POST"])
def class_list(request: Request, dataset_id: int) -> Response:
    user, dataset = _scope(request, dataset_id)
    if request.method == "GET":
        return Response(overview.class_counts(dataset))
    name = requests.NewClass.read(request)["name"]
    (added,) = classes.add_classes(user=user, dataset=dataset, names=[name])
    return Response(replies.class_detail(added), status=201)


@api_view(["PATCH", "DELETE"])
def class_detail(request: Request, dataset_id: int, class_id: int) -> Response:
    user, dataset = _scope(request, dataset_id)
    if request.method == "DELETE":
        classes.archive_class(user=user, dataset=dataset, class_id=class_id)
        return Response(status=204)
    changes = requests.ClassChanges.read(request)
    edited = classes.edit_class(user=user, dataset=dataset, class_id=class_id, **changes)
    return Response(replies.class_detail(edited))


@api_view(["POST"])
def merge_class(request: Request, dataset_id: int, class_id: int) -> Response:
    user, dataset = _scope(request, dataset_id)
    into = requests.Merge.read(request)["into"]
    merged = classes.merge_class(user=user, dataset=dataset, class_id=class_id, into=into)
    return Response(replies.class_detail(merged))


@api_view(["POST"])
def lease_queries(request: Request, dataset_id: int) -> Response:
    user, dataset = _scope(request, dataset_id)
    leased = queries.lease_queries(
        user=user, dataset=dataset, **requests.QueryRequest.read(request)
    )
    return Response(overview.describe_queries(dataset, leased))


@api_view(["POST"])
def answer(request: Request, query_id: int) -> Response:
    label = requests.NewAnswer.read(request)["label"]
    stored = answers.answer_query(user=_user(request), query_id=query_id, label=label)
    name = stored.label.name if stored.label else None
    return Response({"id": stored.pk, "label": name, "counts": stored.dataset.counts})


@api_view(["POST"])
def skip(request: Request, query_id: int) -> Response:
    answers.skip_query(user=_user(request), query_id=query_id)
    return Response({"id": query_id, "state": "skipped"})


@api_view(["POST"])
def undo(request: Request, query_id: int) -> Response:
    query = answers.undo_query(user=_user(request), query_id=query_id)
    (again,) = overview.describe_queries(query.dataset, [query])
    return Response(again | {"counts": query.dataset.counts})


@api_view(["GET"])
def export(request: Request, dataset_id: int, file_format: str) -> StreamingHttpResponse:
    user, dataset = _scope(request, dataset_id)
    content: Iterator[bytes] = exports.export(user=user, dataset=dataset, file_format=file_format)
    name = f"{slugify(dataset.name, allow_unicode=True) or 'export'}.{file_format}"
    return StreamingHttpResponse(
        content,
        content_type=FORMATS[file_format].content_type,
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )
