from django.urls import include, path, re_path

from labeling.api import errors
from labeling.api.health import health

urlpatterns = [
    path("healthz", health),
    path("api/v1/", include("labeling.api.urls")),
    path("", include("labeling.web.urls")),
    re_path("^api/", errors.unknown),
]
