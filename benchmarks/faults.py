"""Faults in both modes while annotators work: is anything lost, and how soon does work go on?

    python -m benchmarks.faults [--faults 100] [--seed 0] [--mode embedded|servers]

It takes 30 to 40 minutes a mode on a third of a core, and less on an idle machine. `servers` needs
PostgreSQL and Redis installed, and starts its own. The harness is tests/faults.
The exit status is 1 if a check fails.
"""

import argparse
import sys
from collections import Counter, defaultdict
from statistics import median
from typing import Any

from benchmarks.report import duration, table
from tests.faults.launch import MODES, can_mount, run_campaign


def show(mode: str, found: dict[str, Any]) -> None:
    kinds = defaultdict(list)
    for each in found["faults"]:
        kinds[each["fault"].replace("_", " ")].append(each)
    table(
        [f"Fault ({mode})", "Times", "Where", "Work goes on, median", "Longest"],
        (
            [
                kind,
                len(struck),
                _tally(Counter(each["where"] for each in struck)),
                *(duration(how([each["recovery"] for each in struck])) for how in (median, max)),
            ]
            for kind, struck in sorted(kinds.items())
        ),
    )
    print(
        f"\nIn {duration(found['seconds'])}: {found['answers']:,} answers, {found['imports']} "
        f"imports, and {found['datasets']} data sets finished, with {found['certificates']} "
        f"certificates. Requests that were sent again, by reply: {_tally(found['repeats'])}. "
        f"Exceptions in the log: {_tally(found['logged'])}."
    )
    print("", *found["broken"] or ["Every check held."], sep="\n")


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ({times})" for name, times in Counter(counts).most_common()) or "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mode", choices=MODES, help="default: both")
    options = parser.parse_args()
    if not can_mount():
        print("This system allows no private mount, so the disk is not filled.")
    broken = []
    for mode in [options.mode] if options.mode else MODES:
        found = run_campaign(mode, faults=options.faults, seed=options.seed)
        show(mode, found)
        broken += found["broken"]
    sys.exit(bool(broken))


if __name__ == "__main__":
    main()
