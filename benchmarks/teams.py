"""How good the consensus is, and how many planted mistakes the review queue shows first.

    python -m benchmarks.teams DATA [--crowds a b] [--sets a b] [--seeds 5]

For a crowd, DATA/NAME holds annotations.csv (id, worker, label) and truth.csv (id, label). For a
set it holds pool.csv, of which 1,000 random items are labelled and 5% of those flipped.
"""

import argparse
import csv
import os
import time
from collections import Counter, defaultdict
from pathlib import Path

import django
import numpy as np

from sslcore.crowd.agreement import krippendorff_alpha
from sslcore.crowd.consensus import dawid_skene
from sslcore.crowd.mistakes import find_mistakes

LABELS, FLIPS, SHOWN = 1_000, 50, 100


def read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def crowd(folder: Path) -> str:
    votes: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for row in read(folder / "annotations.csv"):
        votes[row["id"]][row["worker"]] = row["label"]
    truth = {row["id"]: row["label"] for row in read(folder / "truth.csv")}
    majority = {item: Counter(cast.values()).most_common(1)[0][0] for item, cast in votes.items()}
    scores = [
        f"{np.mean([labels[item] == label for item, label in truth.items()]):.1%}"
        for labels in (majority, dawid_skene(votes).labels)
    ]
    alpha = krippendorff_alpha(cast.values() for cast in votes.values())
    return f"| {folder.name} | {len(truth)} | {alpha:.2f} | {' | '.join(scores)} |"


def flips(folder: Path, seeds: int) -> str:
    from workers.trial import Trial  # Its models load only once Django is set up.

    trial = Trial(folder / "pool.csv", None, None, {})
    truth = trial.truth[trial.first_rows]
    classes, found, listed = len(trial.classes), [], []
    started = time.process_time()
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        labelled = rng.choice(len(truth), LABELS, replace=False)
        labels, flipped = truth[labelled], rng.choice(LABELS, FLIPS, replace=False)
        labels[flipped] = (labels[flipped] + rng.integers(1, classes, FLIPS)) % classes
        queue = find_mistakes(trial.pool, labelled, labels).rows
        found.append(np.isin(flipped, queue[:SHOWN]).mean())
        listed.append(len(queue))
    seconds = (time.process_time() - started) / seeds
    each = ", ".join(f"{share:.0%}" for share in found)
    return (
        f"| {folder.name} | {np.mean(found):.1%} | {each} | {np.mean(listed):.0f} | "
        f"{seconds:.1f} | {' '.join(trial.notes)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--crowds", nargs="*", default=["crowd_dog", "crowd_bluebirds"])
    parser.add_argument("--sets", nargs="*", default=["banking77"])
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "labeling.settings")
    django.setup()
    print("| crowd | items | alpha | majority | consensus |\n|" + " --- |" * 5)
    for name in options.crowds:
        print(crowd(options.data / name))
    print(f"\n| set | flips in the first {SHOWN} | by seed | listed | CPU s |\n|" + " --- |" * 5)
    for name in options.sets:
        print(flips(options.data / name, options.seeds), flush=True)


if __name__ == "__main__":
    main()
