"""The schema. Querysets read; only `labeling.services` writes."""

from labeling.models import browsing, learning, team, webhooks
from labeling.models.answers import Answer, Query
from labeling.models.datasets import Dataset, LabelClass, Member
from labeling.models.items import Import, Item
from labeling.models.jobs import Job, Worker
from labeling.models.people import Token, User
from labeling.models.rounds import Audit, Certificate, Round

__all__ = [
    "Answer",
    "Audit",
    "Certificate",
    "Dataset",
    "Import",
    "Item",
    "Job",
    "LabelClass",
    "Member",
    "Query",
    "Round",
    "Token",
    "User",
    "Worker",
    "browsing",
    "learning",
    "team",
    "webhooks",
]
