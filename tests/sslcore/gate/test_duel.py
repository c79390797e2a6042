import numpy as np

from sslcore.gate.duel import candidate_wins


def play(outcomes):
    for drawn in range(len(outcomes) + 1):
        if (wins := candidate_wins(outcomes[:drawn], len(outcomes))) is not None:
            return wins, drawn
    raise AssertionError("The duel never ended.")


def test_an_equal_candidate_wins_at_most_one_duel_in_twenty():
    rng = np.random.default_rng(0)
    assert np.mean([play(rng.choice([-1, 0, 1], 100))[0] for _ in range(400)]) <= 0.05


def test_a_clearly_better_candidate_nearly_always_wins():
    rng = np.random.default_rng(0)
    duels = [play(rng.choice([-1, 0, 1], 100, p=[0.15, 0.2, 0.65])) for _ in range(100)]
    assert np.mean([wins for wins, _ in duels]) >= 0.9


def test_seven_wins_in_a_row_decide_and_ties_do_not_count():
    assert play(np.ones(100, int)) == (True, 7)
    assert play(np.array([1, 0] * 50)) == (True, 13)


def test_a_hopeless_duel_stops_early():
    assert play(-np.ones(100, int)) == (False, 10)


def test_without_disputed_rows_there_is_nothing_to_win():
    assert candidate_wins(np.zeros(0, int), 0) is False
