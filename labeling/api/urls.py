from django.urls import include, path, re_path

from labeling.api import views

dataset = [
    path("", views.dataset_detail),
    path("audits/", views.audit_now),
    path("classes/", views.class_list),
    path("classes/<int:class_id>/", views.class_detail),
    path("classes/<int:class_id>/merge/", views.merge_class),
    path("export.<slug:file_format>", views.export, name="export"),
    path("imports/", views.import_file),
    path("items/", views.add_items),
    path("members/", views.set_member),
    path("queries/", views.lease_queries, name="queries"),
]

urlpatterns = [
    path("datasets/", views.dataset_list),
    path("datasets/<int:dataset_id>/", include(dataset)),
    path("items/<int:item_id>/image", views.item_image, name="item-image"),
    path("jobs/<int:job_id>/", views.job_detail),
    path("queries/<int:query_id>/answer/", views.answer),
    path("queries/<int:query_id>/skip/", views.skip),
    path("queries/<int:query_id>/undo/", views.undo),
    re_path("", views.unknown),
]
