"""Signing in, and a user's password and API tokens."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView, redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from labeling.services import people
from labeling.web.pages import page, posted, show, user_of


class SignIn(LoginView):
    template_name = "account/sign_in.html"


@never_cache
@require_GET
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    target = request.GET.get("next", "")
    if not url_has_allowed_host_and_scheme(target, {request.get_host()}, request.is_secure()):
        target = reverse("home")
    if user := people.redeem_sign_in_link(secret):
        login(request, user)
    elif not request.user.is_authenticated:
        messages.error(request, "This sign-in link was used already, or has expired.")
        return redirect_to_login(target)
    return HttpResponseRedirect(target)


@page
def account(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form_class = PasswordChangeForm if user.has_usable_password() else SetPasswordForm
    form = form_class(user, posted(request))
    form.fields["new_password1"].help_text = "At least 8 characters, and not a common password."
    form.fields["new_password2"].help_text = ""
    form.fields["new_password2"].label = "New password again"
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is saved.")
        return redirect("account")
    return show(request, "account/account.html", form=form)


@page
def new_token(request: HttpRequest) -> HttpResponse:
    """The secret goes straight into this reply, so it is never kept in a session or cookie."""
    if request.method != "POST":
        return redirect("account")
    return show(
        request,
        "account/token.html",
        token=people.issue_token(user=user_of(request)),
        example_url=request.build_absolute_uri("/api/v1/datasets/"),
    )
