"""What a worker's process does by itself, tried in real ones."""

import os
import subprocess
import sys

import pytest
from joblib import cpu_count

THREADS = """
import os, numpy, threadpoolctl
from workers import threads
threads.cpu_count = lambda: {cores}
threads.share_cores(3)
print(os.environ["OMP_NUM_THREADS"], max(p["num_threads"] for p in threadpoolctl.threadpool_info()))
"""
# The pattern takes years, in compiled code that never lets another Python thread run.
HANG = """
import django, re, sys
django.setup()
from datetime import timedelta
from django.core.management import call_command
from labeling.models import Dataset, Job
from labeling.services import jobs, recovery
from workers import work

def stuck(job):
    re.match("(a+)+b", "a" * 64)

call_command("migrate", verbosity=0)
work._WORK[Job.Kind.CHALLENGE], work.SWEEP_SECONDS = stuck, 0
recovery.TIME_LIMITS[Job.Kind.CHALLENGE] = timedelta(seconds=3)
jobs.enqueue(Dataset.objects.create(name="rows", kind="table"), Job.Kind.CHALLENGE)
work.run_jobs(Job.Lane.SLOW, "")
"""


def python(code, **env):
    usual = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    return subprocess.run(
        [sys.executable, "-c", code], env=usual | env, capture_output=True, text=True, timeout=300
    )


@pytest.mark.parametrize(("cores", "each"), [(2, 1), (8, 2)])
def test_each_process_gets_its_share_of_the_cores_and_at_least_one(cores, each):
    later, loaded = map(int, python(THREADS.format(cores=cores)).stdout.split())
    assert later == each >= loaded


def test_the_operators_number_of_threads_stands():
    shown = python(THREADS.format(cores=2), OMP_NUM_THREADS="2").stdout
    assert shown.split() == ["2", str(min(2, cpu_count()))]


@pytest.mark.long
def test_a_job_that_hangs_ends_its_process_and_the_log_says_where(tmp_path):
    done = python(HANG, DJANGO_SETTINGS_MODULE="labeling.settings", FEWLABEL_HOME=str(tmp_path))
    assert done.returncode == 1 and "Timeout" in done.stderr and "in stuck" in done.stderr
