"""Signing in, joining by invitation, and a user's password and API tokens."""

from datetime import timedelta
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView, redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from labeling import limits
from labeling.services import accounts, invitations, passwords, people
from labeling.web.fields import RowForm
from labeling.web.pages import page, posted, refusals_in, show, user_of

PASSWORD_HELP = "At least 8 characters, and not a common password."
# Marks a browser in which a user has signed in. It signs nobody in.
BROWSER_COOKIE = "browser"
BROWSER_COOKIE_LIFE = timedelta(days=365)


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        # A form with a field missing checks no password, so it must not clear the count either.
        if self.errors:
            return self.cleaned_data
        name, request = self.cleaned_data["username"], cast(HttpRequest, self.request)
        browser = request.get_signed_cookie(BROWSER_COOKIE, "", salt=name) or ""
        with passwords.password_try(name, known_as=browser, address=request.META["REMOTE_ADDR"]):
            return super().clean()


class ChangeForm(PasswordChangeForm):
    def clean_old_password(self) -> str:
        with passwords.password_try(self.user.get_username(), known_as=passwords.SIGNED_IN):
            return super().clean_old_password()


class JoinForm(forms.Form):
    name = forms.CharField(
        label="User name",
        help_text="Letters, digits and @ . + - _ only.",
        widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none"}),
    )
    password = forms.CharField(
        strip=False,
        help_text=PASSWORD_HELP,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    again = forms.CharField(label="Password again", strip=False, widget=password.widget)

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.cleaned_data.get("password"):
            raise forms.ValidationError("The two passwords differ.")


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "account/sign_in.html"

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        return _marking_browser(self.request, super().form_valid(form))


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
    return _marking_browser(request, HttpResponseRedirect(target))


@never_cache
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses it up, since chat and mail programs open links for their previews."""
    found, form = invitations.find(secret), JoinForm(posted(request))
    if request.user.is_authenticated and request.method == "POST":
        invitations.accept(user=user_of(request), secret=secret)
        return redirect("dataset", found.dataset_id)
    if form.is_valid():
        with refusals_in(form):
            name, password = form.cleaned_data["name"], form.cleaned_data["password"]
            member = invitations.accept_as_new_user(secret=secret, name=name, password=password)
            login(request, member.user)
            return _marking_browser(request, redirect("dataset", found.dataset_id))
    return show(request, "account/invitation.html", form=form, invitation=found)


@never_cache
def first_user(request: HttpRequest, secret: str) -> HttpResponse:
    accounts.check_first_user_secret(secret)
    form = JoinForm(posted(request))
    if form.is_valid():
        with refusals_in(form):
            name, password = form.cleaned_data["name"], form.cleaned_data["password"]
            login(request, accounts.create_first_user(secret=secret, name=name, password=password))
            return _marking_browser(request, redirect("home"))
    return show(request, "account/first_user.html", form=form)


@page
def account(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form_class = ChangeForm if user.has_usable_password() else SetPasswordForm
    form = form_class(user, posted(request))
    form.fields["new_password1"].help_text = PASSWORD_HELP
    form.fields["new_password2"].help_text = ""
    form.fields["new_password2"].label = "New password again"
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is saved.")
        return redirect("account")
    return show(
        request,
        "account/account.html",
        form=form,
        tokens=people.api_tokens(user),
        name_length=limits.NAME_CHARACTERS,
    )


@page
def new_token(request: HttpRequest) -> HttpResponse:
    """The secret goes straight into this reply, so it is never kept in a session or cookie."""
    if request.method != "POST":
        return redirect("account")
    return show(
        request,
        "account/token.html",
        token=people.issue_token(user=user_of(request), name=request.POST.get("name", "")),
        example_url=request.build_absolute_uri("/api/v1/datasets/"),
    )


@page
def revoke_token(request: HttpRequest) -> HttpResponse:
    form = RowForm(posted(request))
    if form.is_valid():
        people.revoke_token(user=user_of(request), token_id=form.cleaned_data["id"])
        messages.success(request, "The token is revoked.")
    return redirect("account")


def _marking_browser(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    request.session.clear_expired()  # Nothing else does, and each sign-in adds one.
    response.set_signed_cookie(
        BROWSER_COOKIE,
        people.new_secret(),
        salt=request.user.get_username(),
        max_age=BROWSER_COOKIE_LIFE,
        path=reverse("sign-in"),
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response
