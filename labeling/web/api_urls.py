from django.urls import path

from labeling.web import api_docs, webhooks

dataset = [path("settings/webhooks/", webhooks.manage, name="webhooks")]
site = [
    path("api/v1/docs/", api_docs.reference, name="api-docs"),
    path("api/v1/schema/", api_docs.schema, name="api-schema"),
]
