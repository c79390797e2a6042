"""The Celery application, through which the service tells workers that a job is waiting."""

import logging

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError

RUN_JOB = "fewlabel.run_job"
SWEEP = "fewlabel.sweep"
TIME_LIMIT = 6 * 3600

app = Celery("fewlabel", broker=settings.REDIS_URL)
app.conf.update(
    task_default_queue="cpu",
    task_ignore_result=True,
    task_time_limit=TIME_LIMIT,
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # Redis delivers a message again after this long, so it must outlast any task.
    broker_transport_options={"visibility_timeout": TIME_LIMIT + 600},
)


def announce(job_id: int, queue: str) -> None:
    """Never fails: the job is stored, and the sweeper announces it again."""
    impatient = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 1}
    try:
        with app.connection_for_write(transport_options=impatient) as connection:
            app.send_task(RUN_JOB, args=[job_id], queue=queue, connection=connection, retry=False)
    except OperationalError as error:
        logging.getLogger(__name__).warning("Redis did not take job %s: %s", job_id, error)
