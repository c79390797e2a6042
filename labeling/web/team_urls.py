from django.contrib.auth.views import LogoutView
from django.urls import path

from labeling.web import account, classes, settings, team

dataset = [
    path("review/", team.review_page, name="review"),
    path("team/", team.team_page, name="team"),
    path("settings/", settings.general, name="settings"),
    path("settings/members/", settings.members, name="members"),
    path("settings/members/revoke/", settings.revoke_invitation, name="revoke-invitation"),
    path("settings/delete/", settings.delete, name="delete"),
    path("settings/classes/", classes.class_list, name="classes"),
    path("settings/classes/<int:class_id>/", classes.class_page, name="class"),
]
site = [
    path("sign-in/", account.SignIn.as_view(), name="sign-in"),
    path("sign-in/<str:secret>/", account.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("account/", account.account, name="account"),
    path("account/token/", account.new_token, name="new-token"),
    path("account/token/revoke/", account.revoke_token, name="revoke-token"),
    path("join/<str:secret>/", account.invitation, name="invitation"),
]
