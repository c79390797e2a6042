import numpy as np
import pytest

from sslcore.active.synthesis import nearest_to_boundary, synthesise
from sslcore.learner import Record, learn
from sslcore.pool import build_pool


def fitted(pool, truth, count):
    labels = np.where(np.arange(len(pool)) < count, truth, -1)
    return learn(pool, labels, 2, record=Record()), labels


def test_synthetic_rows_are_new_valid_and_near_the_boundary():
    rng = np.random.default_rng(0)
    ages, prices = rng.integers(0, 100, 400), rng.uniform(0, 100, 400)
    colours = rng.choice(["red", "blue", ""], 400)
    rows = [
        (str(age), f"{price:.2f} €".replace(".", ","), str(colour))
        for age, price, colour in zip(ages, prices, colours, strict=True)
    ]
    pool = build_pool("table", rows)
    model, labels = fitted(pool, ages + prices > 100, 80)
    made = synthesise(pool, model, rows, labels, 15, rng)
    assert len(set(made) - set(rows)) == 15
    for column in range(3):
        assert {row[column] for row in made} <= {row[column] for row in rows}
    sums = np.array([int(row[0]) + float(row[1][:-2].replace(",", ".")) for row in made])
    assert np.abs(sums - 100).mean() < np.abs(ages + prices - 100).mean() / 3
    assert synthesise(pool, *fitted(pool, ages, 0)[:1], rows, np.full(400, -1), 5, rng) == []


def test_for_text_the_nearest_real_items_are_asked_about():
    rng = np.random.default_rng(0)
    vectors = rng.uniform(-1, 1, (500, 2)).astype(np.float32)
    texts = ["some words"] * 500
    pool = build_pool("text", texts, embeddings=vectors)
    model, labels = fitted(pool, vectors[:, 0] > 0, 80)
    available = np.arange(500) % 2 == 0
    items = nearest_to_boundary(pool, model, labels, 12, available=available, rng=rng)
    assert len(set(items)) == 12
    assert (available & (labels < 0))[items].all()
    assert np.abs(vectors[items, 0]).mean() < 0.2
    with pytest.raises(ValueError, match="Only table rows"):
        synthesise(pool, model, texts, labels, 3, rng)
