"""The Celery application, through which the service wakes the workers of a queue.

A message names only the queue. The worker that gets it takes that queue's jobs from the database
until none is left, so a message that comes twice or late does no harm.
"""

import logging
import socket
import threading

from celery import Celery
from django.conf import settings

RUN_JOBS = "fewlabel.run_jobs"
# A worker only listens, so without these it would never notice that Redis's machine is gone.
_PROBES = {"TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}
# A request waits for the sending.
_IMPATIENT = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 1}
_thread = threading.local()

app = Celery("fewlabel", broker=settings.REDIS_URL)
app.conf.update(
    task_ignore_result=True,
    # No limit and no acknowledgements in Redis: one that failed in an outage would count against
    # the limit for good, and leave its process deaf. A busy process fetches nothing anyway.
    worker_prefetch_multiplier=0,
    worker_cancel_long_running_tasks_on_connection_loss=True,  # It warns unless this is set.
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={
        "ack_emulation": False,
        "socket_connect_timeout": 5,
        "socket_keepalive": True,
        "socket_keepalive_options": {
            getattr(socket, name): value for name, value in _PROBES.items() if hasattr(socket, name)
        },
    },
)


def wake(queue: str) -> None:
    """Never fails: the job is stored, and each sweep tries again.

    A message that is still waiting shows that no worker is idle, so a second would add nothing.
    """
    try:
        if not hasattr(_thread, "connection"):
            _thread.connection = app.connection_for_write(transport_options=_IMPATIENT)
        connection = _thread.connection
        if not connection.default_channel.queue_declare(queue).message_count:
            app.send_task(RUN_JOBS, [queue], queue=queue, connection=connection, retry=False)
    except Exception as error:  # Redis may also be full, read-only or still loading.
        logging.getLogger(__name__).warning("Redis did not take a message: %s", error)
