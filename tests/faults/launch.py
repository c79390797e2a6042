"""Running a campaign of faults in a process of its own, which has a small disk of its own."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
MODES = ("embedded", "servers")
# Private mounts without privileges. The user is not root there, as PostgreSQL demands.
UNSHARE = ["unshare", "--map-user=1000", "--map-group=1000", "--keep-caps", "--mount"]


def can_mount():
    try:
        probe = [*UNSHARE, "mount", "-t", "tmpfs", "probe", "/tmp"]
        return subprocess.run(probe, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def run_campaign(mode, *, faults=0, seed=0):
    """Its findings. With no number of `faults`, each kind comes once.

    Where the system allows no private mount, the disk is not filled.
    """
    private = can_mount()
    arguments = json.dumps({"mode": mode, "count": faults, "seed": seed, "small_disk": private})
    command = [*UNSHARE * private, sys.executable, "-m", "tests.faults.start", arguments]
    return json.loads(subprocess.check_output(command, cwd=ROOT))
