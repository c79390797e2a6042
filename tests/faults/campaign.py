"""Fault after fault while a team works, and then the checks.

The seed fixes the data and the faults. Which instruction each one meets is up to the machine.
"""

import random
import sys
import time
from itertools import islice

from django.db import connection
from django.db.models import Max

from labeling.models import Certificate, Job
from labeling.services.people import create_user, issue_token
from tests.faults.checks import CHECKS, logged_errors
from tests.faults.faults import Faults
from tests.faults.team import Team
from tests.system.install import wait_for

PEOPLE = ("owner", "one", "two", "three")


def run(deployment, count, seed):
    tokens = [issue_token(user=create_user(name=name, admin=True)) for name in PEOPLE]
    rng, struck, started = random.Random(seed), [], time.monotonic()
    with Team(deployment.url, tokens, seed) as team:

        def wait(condition):
            try:
                wait_for(lambda: team.check() or deployment.supervise() or condition(), 300, 0.2)
            except AssertionError as error:
                error.add_note(f"Unfinished jobs: {list(Job.objects.unfinished().values())}")
                raise

        wait(lambda: team.answers)
        faults = Faults(deployment, team, rng)
        kinds = faults.kinds()
        for fault in islice(_shuffled(kinds, rng), count or len(kinds)):
            where = fault()
            over = time.monotonic()
            wait(_recovered(team))
            seconds = round(time.monotonic() - over, 1)
            struck.append({"fault": fault.__name__, "where": where, "recovery": seconds})
            print(len(struck), *struck[-1].values(), file=sys.stderr)
            time.sleep(rng.random())
        team.last_project.set()
        wait(lambda: all(each.done() for each in team.working))
        team.check()
        wait(lambda: not Job.objects.unfinished().exists())
        broken = [sentence for check in CHECKS for sentence in check(team)]
    if left := deployment.interrupt():
        broken.append(f"Ctrl-C left the processes {left} behind.")
    return {
        "broken": broken,
        "faults": struck,
        "answers": len(team.answers),
        "imports": len(team.uploads),
        "datasets": len(team.projects),
        "certificates": Certificate.objects.count(),
        "repeats": team.repeats,
        "logged": logged_errors(deployment.log),
        "seconds": round(time.monotonic() - started),
    }


def _shuffled(kinds, rng):
    while True:
        yield from rng.sample(kinds, len(kinds))


def _recovered(team):
    """A test of whether the present jobs are over, and answers and jobs have gone on."""
    connection.close()
    answers, newest = len(team.answers), Job.objects.aggregate(id=Max("id"))["id"]
    earlier = Job.objects.unfinished().filter(pk__lte=newest)
    later = Job.objects.filter(pk__gt=newest, state=Job.State.DONE)
    return lambda: len(team.answers) > answers and later.exists() and not earlier.exists()
