"""What browsing needs from a worker: suggestions, the search index and the map."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from labeling.models import Job
from labeling.services import jobs
from labeling.services.browsing import atlas, rows
from labeling.services.browsing.finding import prepare
from labeling.services.suggestions import store_suggestions
from sslcore.graphs.layout import layout
from sslcore.learner import Model
from workers.corpus import corpus_of
from workers.features import latest_pool
from workers.snapshot import Snapshot

# "More like this" compares so many principal components, which pages keep in memory.
COMPONENTS = 64
FITTED_ROWS = 10_000


def after_round(job: Job, snapshot: Snapshot, model: Model) -> None:
    dataset = snapshot.dataset
    store_suggestions(dataset, snapshot.corpus.groups, snapshot.class_ids, model.proba, job)
    if dataset.item_count > rows.ON_THE_SPOT and rows.unindexed(dataset) > rows.ON_THE_SPOT:
        prepare(dataset)


def draw_map(job: Job) -> None:
    dataset = job.dataset
    rows.index_rows(dataset, lambda share: jobs.report_progress(job, 0.7 * share))
    if atlas.atlas_is_due(dataset):
        jobs.report_progress(job, 0.7)
        pool = latest_pool(dataset)
        vectors = _principal_components(pool.views.dense)
        start = np.pad(vectors[:, :2], [(0, 0), (0, 1)])[:, :2]  # There may be one component only.
        points = layout(pool.graph, start)
        atlas.store_atlas(dataset, corpus_of(dataset).groups[: len(pool)], points, vectors)


def _principal_components(centred: np.ndarray) -> np.ndarray:
    sample = centred[:: len(centred) // FITTED_ROWS + 1]
    _, _, axes = randomized_svd(sample, COMPONENTS, random_state=0)
    return np.asarray(centred @ axes.T, np.float32)
