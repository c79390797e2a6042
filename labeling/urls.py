from django.urls import include, path, re_path

from labeling.api import errors
from labeling.api.health import health, readiness

handler500 = "labeling.failures.unexpected"
urlpatterns = [
    path("healthz", health),
    path("readyz", readiness),
    path("api/v1/", include("labeling.api.urls")),
    path("", include("labeling.web.urls")),
    re_path("^api/", errors.unknown),
]
