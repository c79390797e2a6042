import numpy as np
import pytest

from sslcore.active.stream import Stream


def arrive(rate, batches, seed, sure=None):
    """The stream after each batch, and every item's lead over its second class."""
    rng = np.random.default_rng(seed)
    lead = rng.random(sum(batches)) if sure is None else np.full(sum(batches), sure)
    proba = np.column_stack([1 + lead, 1 - lead]) / 2
    streams = [Stream(rate, 0, 0)]
    for end in np.cumsum(batches):
        streams.append(streams[-1].after(proba[:end], np.ones(end, bool), rng))
    return streams, lead


@pytest.mark.parametrize("seed", range(6))
def test_the_rate_is_never_passed_and_nearly_used(seed):
    rng = np.random.default_rng(seed)
    rate, batches = rng.choice([0.02, 0.1, 0.5, 1]), rng.choice([1, 1, 1, 7, 150], 150)
    streams, _ = arrive(rate, batches, seed, sure=0 if seed % 3 == 0 else None)
    assert all(len(each.flagged) <= rate * each.decided + 1e-6 for each in streams)
    assert len(streams[-1].flagged) > 0.8 * rate * batches.sum()


@pytest.mark.parametrize("batches", [[1] * 2000, [2000]], ids=["one by one", "at once"])
def test_doubtful_arrivals_are_flagged_with_a_few_random_ones(batches):
    streams, lead = arrive(0.1, batches, seed=0)
    flagged = streams[-1].flagged
    assert lead[[item for item, why in flagged.items() if why == "arrival"]].mean() < 0.08
    assert 8 <= list(flagged.values()).count("spot_check") <= 35


def test_an_arrival_that_came_with_its_label_earns_and_costs_nothing():
    proba, rng = np.full((50, 2), 0.5), np.random.default_rng(0)
    stream = Stream(1, 0, 0).after(proba, np.arange(50) >= 40, rng)
    assert (list(stream.flagged), stream.decided) == (list(range(40, 50)), 50)
