from django.urls import include, path

from labeling.web import (
    api_urls,
    browse,
    certificates,
    data_urls,
    home,
    labelling,
    model,
    overview,
    selections,
    team_urls,
)

dataset = [
    path("", overview.overview, name="dataset"),
    path("live/", overview.live, name="dataset-live"),
    path("audit/", overview.audit_now, name="audit-now"),
    path("label/", labelling.label, name="label"),
    path("browse/", browse.browse, name="browse"),
    path("browse/<int:item_id>/", browse.item, name="browse-item"),
    path("browse/label/", selections.label, name="browse-label"),
    path("browse/undo/<int:bulk_id>/", selections.undo, name="browse-undo"),
    path("certificates/<int:certificate_id>/", certificates.page, name="certificate-page"),
    path("certificates/<int:certificate_id>.json", certificates.file, name="certificate-file"),
    *data_urls.dataset,
    *model.dataset,
    *team_urls.dataset,
    *api_urls.dataset,
]

urlpatterns = [
    path("", home.home, name="home"),
    *data_urls.site,
    *team_urls.site,
    *api_urls.site,
    path("datasets/<int:dataset_id>/", include(dataset)),
]
