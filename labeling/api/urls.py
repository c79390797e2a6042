from labeling.api import (
    account,
    browse,
    classes,
    datasets,
    exports,
    imports,
    items,
    jobs,
    model,
    queries,
    review,
    team,
    webhooks,
)
from labeling.api.endpoints import patterns

RESOURCES = [
    datasets,
    items,
    imports,
    jobs,
    classes,
    queries,
    browse,
    review,
    team,
    exports,
    model,
    webhooks,
    account,
]
ENDPOINTS = [endpoint for resource in RESOURCES for endpoint in resource.routes]

urlpatterns = patterns(ENDPOINTS)
