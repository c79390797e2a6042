from django.http import HttpRequest, JsonResponse

from labeling.models import Dataset


def health(request: HttpRequest) -> JsonResponse:
    Dataset.objects.exists()
    return JsonResponse({"status": "ok"})
