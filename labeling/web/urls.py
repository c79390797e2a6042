from django.contrib.auth.views import LogoutView
from django.urls import include, path

from labeling.web import account, classes, home, imports, labelling, overview, settings

dataset = [
    path("", overview.overview, name="dataset"),
    path("live/", overview.live, name="dataset-live"),
    path("audit/", overview.audit_now, name="audit-now"),
    path("label/", labelling.label, name="label"),
    path("import/", imports.choose_file, name="add-file"),
    path("import/<int:import_id>/", imports.confirm_addition, name="add-file-preview"),
    path("settings/", settings.general, name="settings"),
    path("settings/members/", settings.members, name="members"),
    path("settings/delete/", settings.delete, name="delete"),
    path("settings/classes/", classes.class_list, name="classes"),
    path("settings/classes/<int:class_id>/", classes.class_page, name="class"),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("sign-in/", account.SignIn.as_view(), name="sign-in"),
    path("sign-in/<str:secret>/", account.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("account/", account.account, name="account"),
    path("account/token/", account.new_token, name="new-token"),
    path("new/", imports.choose_first_file, name="new"),
    path("new/<int:import_id>/", imports.confirm_new, name="new-preview"),
    path("datasets/<int:dataset_id>/", include(dataset)),
]
