"""People at work, as threads that each ask for one item and answer it, and what they saw."""

import random
import statistics
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import requests

from benchmarks.data_in_out import CLASSES, WORDS

# Gets one item and answers it. Gives the item's id, or None if there was none.
Annotator = Callable[[], object]

_CLASS_OF = {word: CLASSES[at % len(CLASSES)] for at, word in enumerate(WORDS.split())}


def class_of(text: str) -> str:
    """By its first word, but for a third of the texts at random, so that no audit ends the work."""
    luck = random.Random(text)
    return luck.choice(CLASSES) if luck.random() < 1 / 3 else _CLASS_OF[text.split()[0]]


def session(authorization: str) -> requests.Session:
    made = requests.Session()
    made.trust_env = False
    made.headers["Authorization"] = authorization
    made.hooks["response"].append(lambda reply, **_: reply.raise_for_status())
    return made


@dataclass
class Shift:
    seconds: float = 0
    waits: list[float] = field(default_factory=list)
    """For each label, the time that its two requests took together."""
    items: list[object] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.waits)

    @property
    def p95(self) -> float:
        return sorted(self.waits)[int(0.95 * len(self.waits))]

    @property
    def rate(self) -> float:
        return len(self.items) / self.seconds

    @property
    def duplicates(self) -> int:
        return len(self.items) - len(set(self.items))

    @property
    def failures(self) -> str:
        return ", ".join(f"{n} x {what}" for what, n in Counter(self.errors).items()) or "0"


def work(annotators: Sequence[Annotator], seconds: float, pace: float = 0) -> Shift:
    """Each starts an item every `pace` seconds, at a moment of their own, or at once if late."""
    shift, started = Shift(), time.perf_counter()

    def label(annotator: Annotator) -> None:
        due = started + random.uniform(0, pace)
        while (due := max(due, time.perf_counter())) < started + seconds:
            time.sleep(max(due - time.perf_counter(), 0))
            began = time.perf_counter()
            try:
                item = annotator()
            except requests.RequestException as error:
                reply = error.response
                shift.errors.append(
                    type(error).__name__ if reply is None else str(reply.status_code)
                )
            else:
                if item is None:
                    shift.errors.append("no item")
                else:
                    shift.waits.append(time.perf_counter() - began)
                    shift.items.append(item)
            due += pace

    with ThreadPoolExecutor(len(annotators)) as threads:
        list(threads.map(label, annotators))
    shift.seconds = time.perf_counter() - started
    return shift
