"""What each kind of job does. Celery and the embedded runner both come through here."""

from labeling import storage
from labeling.models import Dataset, Job
from labeling.services import imports, jobs, webhooks
from workers import browsing, challengers, doubts, predictions
from workers.embeddings import embed_some
from workers.rounds import advance

_WORK = {
    Job.Kind.IMPORT: imports.run_import,
    Job.Kind.EMBED: embed_some,
    Job.Kind.ROUND: advance,
    Job.Kind.CHALLENGE: challengers.take_turn,
    Job.Kind.DEEP: challengers.take_turn,
    Job.Kind.PREDICT: predictions.predict,
    Job.Kind.PREDICT_MANY: predictions.predict,
    Job.Kind.MAP: browsing.draw_map,
    Job.Kind.REVIEW: doubts.find_doubts,
    Job.Kind.DELIVER: webhooks.deliver,
}


def run_job(job_id: int) -> bool:
    return jobs.run(job_id, _work)


def _work(job: Job) -> None:
    try:
        _WORK[Job.Kind(job.kind)](job)
    finally:
        # The data set may have been deleted while the job was still writing its files.
        if not Dataset.objects.filter(pk=job.dataset_id).exists():
            storage.remove_all(storage.folder_of(job.dataset))


def sweep() -> None:
    jobs.sweep()
    imports.sweep_imports()
    webhooks.sweep()
