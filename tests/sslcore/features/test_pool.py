import pickle

import numpy as np
import pytest

from sslcore.learner import Record, learn
from sslcore.pool import build_pool

RNG = np.random.default_rng(0)
AWKWARD = {
    "one text": ("text", ["hello"]),
    "empty texts": ("text", ["", " ", ""]),
    "texts with no word in common": ("text", ["a", "b", "c", "你好"]),
    "one row": ("table", [("1", "a")]),
    "constant columns": ("table", [("1", "a", "")] * 4),
    "no columns": ("table", [(), ()]),
    "huge numbers": ("table", [("1e300",), ("-1e300",), ("2",), ("",)]),
    "identifiers only": ("table", [(f"id-{row}",) for row in range(40)]),
    "free text": ("table", [(f"the {row} parcel came late", str(row % 3)) for row in range(40)]),
    "many categories": (
        "table",
        [tuple(f"c{v}" for v in RNG.integers(60, size=12)) for _ in range(200)],
    ),
    "one pixel": ("image", [np.zeros((1, 1), np.uint8)]),
    "mixed images": (
        "image",
        [
            RNG.integers(256, size=s, dtype=np.uint8)
            for s in [(9, 7), (50, 60, 3), (5, 5, 4), (8, 8, 1), (6, 6, 2)]
        ],
    ),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_pools_can_be_pickled_and_learned_from(case):
    kind, contents = AWKWARD[case]
    pool = pickle.loads(pickle.dumps(build_pool(kind, contents)))
    assert len(pool) == len(contents)
    labels = np.r_[0, 1, np.full(len(pool), -1)][: len(pool)]
    model = learn(pool, labels, 2, record=Record())
    assert [row.error for row in model.leaderboard if row.error] == []
    for proba in (model.proba, model.predict(pool.transform(contents))):
        np.testing.assert_allclose(proba.sum(axis=1), 1, atol=1e-4)


@pytest.mark.parametrize("case", ["free text", "many categories", "mixed images"])
def test_an_outside_row_is_seen_the_same_alone_as_in_company(case):
    kind, contents = AWKWARD[case]
    pool = build_pool(kind, contents)
    np.testing.assert_allclose(pool.transform(contents[:1]).dense, pool.views.dense[:1], atol=1e-4)


def test_a_column_in_other_units_gives_the_same_features():
    values = RNG.lognormal(size=50)
    metres, millimetres = (
        build_pool("table", [(f"{value * unit:.9f}",) for value in values]) for unit in (1, 1000)
    )
    np.testing.assert_allclose(metres.views.dense, millimetres.views.dense, atol=1e-3)


def test_one_huge_value_does_not_flatten_its_column():
    pool = build_pool("table", [(f"{row}.5",) for row in range(99)] + [("1e12",)])
    assert pool.views.dense[90, 0] - pool.views.dense[10, 0] > 1


def test_missing_and_unknown_cells_differ_from_known_ones():
    pool = build_pool("table", [("1.5", "red"), ("2.5", "blue"), ("3.5", "red"), ("", "red")])
    rows = pool.transform([("2.5", "red"), ("n/a", "red"), ("2.5", "green")]).dense
    assert len(np.unique(rows, axis=0)) == 3


def test_texts_that_share_words_are_neighbours_without_embeddings():
    texts = ["my card is lost", "lost my card", "exchange rate today", "what exchange rate"]
    pool = build_pool("text", texts)
    assert pool.transform(["the card got lost"]).links.toarray().argmax() in (0, 1)


def test_bad_input_names_its_cause():
    with pytest.raises(ValueError, match="no items"):
        build_pool("text", [])
    with pytest.raises(ValueError, match="not 'sound'"):
        build_pool("sound", ["a"])
    with pytest.raises(ValueError, match="must have 2 cells"):
        build_pool("table", [("1", "a")]).transform([("1",)])
    with pytest.raises(ValueError, match="every item needs one"):
        build_pool("text", ["a", "b"], embeddings=np.eye(2)).transform(["c"])
