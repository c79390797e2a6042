"""Where items lie: their places on the 2-D map, and their distances for "more like this"."""

import numpy as np

from labeling.errors import Conflict
from labeling.models import Dataset
from labeling.services.arrays import load_arrays, save_arrays
from labeling.services.browsing.rows import Rows

SIDE = 10_000
# A new map takes seconds and moves every point, so a few new items do not cause one.
WORTH_A_MAP = 0.02


def store_atlas(
    dataset: Dataset, groups: np.ndarray, points: np.ndarray, vectors: np.ndarray
) -> None:
    """`points` lie in the unit square."""
    order = np.argsort(groups)
    lengths = np.square(vectors[order]).sum(axis=1)
    both = {"groups": groups[order]}
    save_arrays(dataset, "vectors", both | {"vectors": vectors[order], "lengths": lengths})
    basis = {"items": np.array(dataset.item_count), "features": np.array(_features(dataset))}
    places = (points[order] * SIDE).round().astype(np.int16)
    save_arrays(dataset, "map", both | basis | {"places": places})


def atlas_is_due(dataset: Dataset) -> bool:
    if not (features := _features(dataset)):
        return False
    drawn = load_arrays(dataset, "map")
    if drawn is None or not dataset.array_files.filter(name="vectors").exists():
        return True
    grown = dataset.item_count >= (1 + WORTH_A_MAP) * drawn["items"]
    return bool(grown or drawn["features"] != features)


def places_of(dataset: Dataset, rows: Rows) -> np.ndarray:
    """Each row's x and y, from 0 to `SIDE`. Both are -1 for a row that is not on the map."""
    drawn = load_arrays(dataset, "map")
    if drawn is None:
        return np.full((len(rows), 2), -1)
    return np.vstack([drawn["places"], [-1, -1]]).take(rows.place_in(drawn["groups"]), axis=0)


def distances_from(dataset: Dataset, rows: Rows, row: int) -> np.ndarray:
    """Squared, and NaN for rows that came after the map was drawn."""
    stored = load_arrays(dataset, "vectors")
    if stored is None or (places := rows.place_in(stored["groups"]))[row] < 0:
        raise Conflict("This item can be compared with others once it is on the map.")
    vectors, lengths, own = stored["vectors"], stored["lengths"], places[row]
    distances = (lengths - 2 * (vectors @ vectors[own]) + lengths[own]).clip(min=0)
    distances[own] = 0
    return np.append(distances, np.nan)[places]


def _features(dataset: Dataset) -> str:
    """What the latest round learned from."""
    return dataset.rounds.succeeded().values_list("features", flat=True).last() or ""
