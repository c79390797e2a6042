"""Which items nobody may be shown a label or a prediction for at this moment.

Ask after reading what is to be shown: a round stores its queries and its audit before its
predictions, so those can then never be the newer of the two.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from labeling.models import Audit, Dataset
from sslcore.gate.frozen import Frozen
from sslcore.types import Ints


@dataclass(frozen=True)
class Blindness:
    """Each array holds groups."""

    asked: Ints
    """In the queue or in someone's hands, so an earlier answer could sway the next one."""
    asked_blind: Ints
    drawable: Ints
    """In the batch of an audit that waits for answers."""
    auditing: bool


def blindness_of(dataset: Dataset) -> Blindness:
    queries = list(dataset.queries.live().values_list("group", "suggestions"))
    batches = [_batch(audit, audit.created_at) for audit in dataset.audits.asking()]
    return Blindness(
        asked=np.array([group for group, _ in queries], np.int64),
        asked_blind=np.array([group for group, shown in queries if not shown], np.int64),
        drawable=np.concatenate([np.empty(0, np.int64), *batches]),
        auditing=bool(batches),
    )


@lru_cache(maxsize=8)
def _batch(audit: Audit, created_at: object) -> Ints:
    """`created_at` tells apart audits that had the same id in a restored database."""
    return np.sort(Frozen.from_bytes(bytes(audit.frozen)).items)
