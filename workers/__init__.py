"""Background work: the jobs, and the Celery worker and embedded runner that run them."""
