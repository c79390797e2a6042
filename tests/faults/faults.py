"""The faults. Each makes sure that it has struck, and tells where."""

import errno
import re
import signal
import time
from contextlib import suppress

from django.db import connection

from labeling import broker
from labeling.models import Item, Job
from tests.system.install import wait_for

FILE_ROWS = 25_000


class Faults:
    def __init__(self, deployment, team, rng):
        self.deployment, self.team, self.rng = deployment, team, rng

    def kinds(self):
        kinds = [self.kill_web, self.kill_round, self.kill_import, self.repeat_job]
        kinds += [self.damage_caches] + [self.fill_disk] * self.deployment.small_disk
        return kinds + [self.restart_redis, self.restart_postgresql] * self.deployment.with_servers

    def kill_web(self):
        with_children = self.rng.random() < 0.5
        self.deployment.kill("serve", with_children=with_children)
        return "with its children" if with_children else "alone"

    def kill_round(self):
        """While it learns, or at a random moment of any other step."""
        learning = self.rng.random() < 0.5

        def in_a_round():
            for job in Job.objects.running().filter(kind=Job.Kind.ROUND):
                stack = self.deployment.stack_of(job.pid)
                if "workers/rounds.py" in stack and ("sslcore/loop.py" in stack) == learning:
                    return self._kill(job) and _step_in(stack, "workers/rounds.py")
            return None

        return self._wait_for(in_a_round)

    def kill_import(self):
        while not self._kill(self._import_in_mid_file()):
            pass
        return "with some rows written"

    def repeat_job(self):
        """Run the latest jobs again from the start, and send the workers needless messages."""
        for kind in (Job.Kind.IMPORT, Job.Kind.ROUND):
            latest = Job.objects.filter(kind=kind, state=Job.State.DONE).order_by("-id")[:1]
            Job.objects.filter(pk__in=latest).update(state=Job.State.QUEUED, attempts=0)
        for lane in 2 * Job.Lane.values * self.deployment.with_servers:
            broker.app.send_task(broker.RUN_JOBS, [lane], queue=lane)
        return "an import and a round"

    def damage_caches(self):
        """All those of the data set in hand. A new process then has to read them."""
        how = self.rng.choice(["deleted", "cut short", "one bit flipped"])

        def caches():
            folder = self.deployment.home / "files" / "datasets" / str(self.team.projects[-1].id)
            return sorted(path for path in folder.rglob("*") if path.is_file())

        place = self.rng.random()
        for path in self._wait_for(caches):
            with suppress(FileNotFoundError), path.open("r+b") as file:
                byte = file.read()[(at := int(place * path.stat().st_size)) : at + 1]
                file.seek(at)
                if how == "deleted":
                    path.unlink()
                elif how == "cut short":
                    file.truncate()
                else:
                    file.write(bytes(each ^ 4 for each in byte))
        latest = Job.objects.filter(kind=Job.Kind.ROUND, lane=Job.Lane.QUICK).exclude(pid=0)
        self.deployment.signal(latest.latest("since").pid, signal.SIGTERM)
        return how

    def fill_disk(self):
        """In mid-import, and for a few seconds after the first write has failed."""
        self._import_in_mid_file()
        log, ballast = self.deployment.log, self.deployment.home / "ballast"
        before = log.stat().st_size

        def has_failed():
            _fill(ballast)
            return re.search(b"No space left|disk is full|disk I/O", log.read_bytes()[before:])

        try:
            self._wait_for(has_failed)
            for _ in range(self.rng.randint(10, 40)):
                _fill(ballast)
                time.sleep(0.1)
        finally:
            ballast.unlink()
        return "a write failed"

    def restart_redis(self):
        self.deployment.redis.kill()
        time.sleep(self.rng.uniform(0.5, 3))
        self.deployment.start_redis()
        return "with its data gone"

    def restart_postgresql(self):
        self._import_in_mid_file()
        connection.close()
        self.deployment.postgres.stop()
        time.sleep(self.rng.uniform(0.5, 3))
        self.deployment.postgres.start()
        return "in mid-import, without a shutdown"

    def _import_in_mid_file(self):
        for _ in range(10):
            job = Job.objects.get(pk=self.team.add_to_archive(FILE_ROWS))
            written = Item.objects.filter(origin=job.subject_id)
            going = Job.objects.unfinished().filter(pk=job.pk)
            self._wait_for(lambda written=written, going=going: written.exists() or not going.all())
            job.refresh_from_db()
            if job.state == Job.State.RUNNING and job.progress < 0.9:
                return job
        raise AssertionError("Each import was over before it could be struck.")

    def _kill(self, job):
        """Its process alone or the whole worker. Tell whether this try of it was still running."""
        if not self.deployment.signal(job.pid, signal.SIGSTOP):
            return False
        trying = Job.objects.running().filter(pk=job.pk, hold=job.hold, subject__sequence=None)
        struck = trying.exists()
        self.deployment.signal(job.pid, signal.SIGKILL if struck else signal.SIGCONT)
        if struck and self.deployment.with_servers and self.rng.random() < 0.3:
            self.deployment.kill("worker", with_children=True)
        return struck

    def _wait_for(self, condition):
        return wait_for(lambda: self.team.check() or condition(), 300, every=0.02)


def _step_in(stack, file):
    """The function that `file` had called, or its own innermost one."""
    frames = re.findall(r'File "(.+)", line \S+ in (?!__)(\S+)', stack)
    at = next(at for at, (path, _) in enumerate(frames) if path.endswith(file))
    return frames[max(at - 1, 0)][1]


def _fill(path):
    with path.open("ab", buffering=0) as file:
        try:
            while True:
                file.write(bytes(1024**2))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
