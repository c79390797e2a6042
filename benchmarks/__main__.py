"""Run the benchmarks one after another. Each prints Markdown.

    python -m benchmarks [NAME ...] [--data DATA] [--yardstick FOLDER] [options of a lone NAME]

Without names it runs them all, which takes hours, except `deep.gpu` and those that lack a folder.
"""

import argparse
import ast
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.report import duration, machine

FOLDER = Path(__file__).parent
DATA, YARDSTICK, GPU = "{data}", "{yardstick}", "deep.gpu"
# Each one's arguments.
BENCHMARKS = {
    "features": [],
    "library": [],
    "data_in_out": [],
    "load": [],
    "lease_cost": [],
    "faults": [],
    "scale": [],
    "round_speed": [],
    "promise": [],
    "keys": ["--data", DATA],
    "end_to_end": [f"{DATA}/banking77/pool.csv"],
    "gate": [DATA],
    "saving": [DATA, YARDSTICK],
    "teams": [DATA],
    "methods.moons": [],
    "methods.chapelle": ["--data", DATA],
    "methods.fashion": ["--data", DATA],
    "deep.vectors": ["--data", DATA],
    "deep.networks": ["--data", DATA],
    "deep.mnist": ["--data", DATA],
    GPU: ["--data", DATA],
}
# Their published figures are for one core.
ONE_THREAD = {"library", "round_speed", "gate", "saving"}


def summary(name: str) -> str:
    source = FOLDER.joinpath(*name.split(".")).with_suffix(".py").read_text(encoding="utf-8")
    return (ast.get_docstring(ast.parse(source)) or "").splitlines()[0]


def run(name: str, arguments: list[str]) -> bool:
    print(f"\n## {name}\n\n{summary(name)}\n\n{machine()}\n", flush=True)
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    env = (threads if name in ONE_THREAD else {}) | dict(os.environ)
    start = time.monotonic()
    status = subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *arguments], env=env)
    print(f"\n{'Failed after' if status else 'It took'} {duration(time.monotonic() - start)}.")
    return not status


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--data", help="the folder of public data sets")
    parser.add_argument("--yardstick", help="the folder of rivals' learning curves")
    options, own = parser.parse_known_args()
    if unknown := set(options.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {min(unknown)!r}; its options go after its name")
    if own and len(options.names) != 1:
        parser.error(f"{own[0]} needs the name of exactly one benchmark before it")
    failed = []
    for name in options.names or [each for each in BENCHMARKS if each != GPU]:
        wanted = "".join(BENCHMARKS[name])
        lacking = [
            key for key, value in vars(options).items() if f"{{{key}}}" in wanted and not value
        ]
        if lacking and options.names:
            parser.error(f"{name} needs --{lacking[0]}")
        elif lacking:
            print(f"\n## {name}\n\nSkipped: it needs --{lacking[0]}.")
        elif not run(name, [each.format_map(vars(options)) for each in BENCHMARKS[name]] + own):
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
