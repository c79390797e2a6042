"""What each kind of job does. Celery and the embedded runner both come through here."""

from labeling.models import Job
from labeling.services import imports, jobs
from workers.embeddings import embed_some
from workers.rounds import advance

_WORK = {
    Job.Kind.IMPORT: imports.run_import,
    Job.Kind.EMBED: embed_some,
    Job.Kind.ROUND: advance,
}


def run_job(job_id: int) -> bool:
    return jobs.run(job_id, lambda job: _WORK[Job.Kind(job.kind)](job))


def run_next() -> bool:
    """Run the oldest job that is ready, and tell whether there was one."""
    return any(map(run_job, Job.objects.ready().values_list("id", flat=True)[:10]))


def sweep() -> None:
    jobs.sweep()
    imports.sweep_imports()
