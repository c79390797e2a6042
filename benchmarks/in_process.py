"""Importing this sets up Django in this process, with its files in a temporary folder."""

import os
import tempfile

import django
from django.core.management import call_command
from django.test import Client

HOME = tempfile.TemporaryDirectory()
os.environ |= {
    "DJANGO_SETTINGS_MODULE": "labeling.settings",
    "DJANGO_ALLOW_ASYNC_UNSAFE": "true",  # Playwright keeps an event loop running.
    "FEWLABEL_CHALLENGERS": "false",
    "FEWLABEL_HOME": HOME.name,
    "FEWLABEL_IMAGE_ENCODER": "none",
    "FEWLABEL_TEXT_ENCODER": "none",
}
django.setup()

from labeling.models import Job, User  # noqa: E402
from labeling.services import people  # noqa: E402
from workers.work import run_job  # noqa: E402


def sign_in() -> tuple[User, Client]:
    """An admin of an empty install."""
    call_command("migrate", verbosity=0)
    user = people.create_user(name="benchmark", admin=True)
    client = Client(headers={"Host": "localhost"})
    client.force_login(user)
    return user, client


def work(*kinds: str) -> None:
    """Do the jobs that wait, or only those of some kinds."""
    while any(run_job(job.pk) for job in Job.objects.ready() if job.kind in kinds or not kinds):
        if failed := Job.objects.filter(state=Job.State.FAILED).first():
            raise SystemExit(f"The job {failed.kind} failed: {failed.error}")
