from labeling.models import Job
from labeling.services.suggestions import store_suggestions
from sslcore.learner import Model
from workers.snapshot import Snapshot


def after_round(snapshot: Snapshot, model: Model) -> None:
    store_suggestions(snapshot.dataset, snapshot.corpus.groups, snapshot.class_ids, model.proba)


def draw_map(job: Job) -> None: ...
