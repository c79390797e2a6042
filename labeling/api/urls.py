from django.urls import re_path

from labeling.api import (
    browse,
    classes,
    datasets,
    errors,
    exports,
    imports,
    items,
    jobs,
    model,
    queries,
    team,
)
from labeling.api.endpoints import patterns

RESOURCES = [datasets, items, imports, jobs, classes, queries, browse, team, exports, model]
ENDPOINTS = [endpoint for resource in RESOURCES for endpoint in resource.routes]

urlpatterns = [*patterns(ENDPOINTS), re_path("", errors.unknown)]
