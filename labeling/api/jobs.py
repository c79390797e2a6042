"""Background work: imports, rounds and the like."""

from typing import Any

from rest_framework import serializers

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.pages import Page
from labeling.api.shapes import Params, Reply
from labeling.models import Job
from labeling.services import jobs
from labeling.services.access import Role

routes = Routes()


class JobReply(Reply):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(Job.Kind.values)
    state = serializers.ChoiceField(Job.State.values)
    progress = serializers.FloatField(help_text="From 0 to 1.")
    error = serializers.SerializerMethodField(help_text="Why it failed.")
    report = serializers.SerializerMethodField(help_text="What a finished import did.")

    def get_error(self, job: Job) -> str | None:
        return job.error or None

    def get_report(self, job: Job) -> dict[str, Any] | None:
        return (job.subject and job.subject.report) or None


class JobFilters(Params):
    kind = serializers.ChoiceField(Job.Kind.values, required=False)
    state = serializers.ChoiceField(Job.State.values, required=False)


@routes.get("jobs/<int:job_id>/", role=Role.ANNOTATOR, reply=JobReply)
def get_job(call: Call, job_id: int) -> Job:
    """Follow a job."""
    return jobs.get_job(user=call.user, job_id=job_id)


@routes.get(DATASET + "jobs/", role=Role.ANNOTATOR, params=JobFilters, reply=JobReply, paged=True)
def list_jobs(call: Call) -> Page:
    """List a data set's jobs, newest first.

    Imports are kept. Other jobs are forgotten an hour after they end.
    """
    found = call.dataset.jobs.filter(**call.params)
    return call.page(found.select_related("subject").order_by("-id"))
