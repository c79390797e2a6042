from django.urls import include, path

from labeling.api.health import health

urlpatterns = [
    path("healthz", health),
    path("api/v1/", include("labeling.api.urls")),
    path("", include("labeling.web.urls")),
]
