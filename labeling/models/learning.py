"""What the learner keeps beside its rounds: challengers, the stream, and the trained model."""

from django.db import models

from labeling.models.datasets import Dataset
from labeling.models.items import Import
from labeling.models.jobs import Job
from labeling.models.people import User


class Challenge(models.Model):
    """A method's latest turn against the blend. It is stored before the fit, which may crash."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="challenges", db_index=False)
    method = models.CharField(max_length=64)
    deep = models.BooleanField()
    labels = models.IntegerField(help_text="How many there were then.")
    answers = models.IntegerField(default=0, help_text="Those it was tested on, without them.")
    accuracy = models.FloatField(null=True)
    blend_accuracy = models.FloatField(null=True)
    baseline_accuracy = models.FloatField(null=True)
    gain = models.FloatField(default=0)
    joined = models.BooleanField(default=False)
    seconds = models.FloatField(null=True, help_text="Empty until it has ended.")
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "method"], name="one_challenge")]

    def __str__(self) -> str:
        return self.method


class Stream(models.Model):
    """A `sslcore.active.stream.Stream`, for as long as the data set has a `stream_rate`."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="+")
    start = models.IntegerField()
    decided = models.IntegerField()
    credit = models.FloatField(default=0)

    def __str__(self) -> str:
        return f"stream {self.pk}"


class Arrival(models.Model):
    """An item of the stream that was flagged for a person."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="arrivals")
    item = models.OneToOneField("Item", models.CASCADE, related_name="+")
    reason = models.CharField(max_length=16)

    def __str__(self) -> str:
        return f"arrival {self.pk}"


class ModelFile(models.Model):
    """The trained model as last built. Workers write it, and nothing else is ever loaded."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="+")
    file = models.FileField(max_length=255)
    setup_version = models.IntegerField()
    answers_version = models.IntegerField()
    serves_until = models.DateTimeField(help_text="Even if the labels change before then.")

    def __str__(self) -> str:
        return self.file.name or ""


class Prediction(models.Model):
    """New items to classify. They join no data set, and go when their job is forgotten."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="predictions")
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    items = models.JSONField(default=list, help_text="[[external id, data, image in Base64]]")
    upload = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")
    results = models.JSONField(null=True)
    refusal = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"prediction {self.pk}"

    @property
    def state(self) -> str:
        if self.results is not None:
            return Job.State.DONE
        return Job.State.FAILED if self.refusal else self.job.state

    @property
    def error(self) -> str | None:
        return None if self.results is not None else self.refusal or self.job.error or None


class Finish(models.Model):
    """Stands while a data set is done, once its webhooks have been told."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"finish {self.pk}"
