import pickle
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError

from sslcore import catalog
from sslcore.neural import base, budget
from sslcore.neural.budget import Budget
from sslcore.neural.student import Student
from sslcore.neural.trainer import Step, TrainingDiverged
from tests.sslcore.deep.parts import DEEP, prepare
from tests.sslcore.methods.samples import accuracy, blobs, reveal


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    """Time passes only in steps, a tenth of a second each."""
    clock, plain = Clock(), Step.__call__

    def slow(step):
        clock.now += 0.1
        plain(step)

    monkeypatch.setattr(Step, "__call__", slow)
    for module in (base, budget):
        monkeypatch.setattr(module, "monotonic", clock)
    return clock


def fit(name="mean_teacher", **options):
    return catalog.load(name)(**{"steps": 10, "device": "cpu"} | options).fit(*blobs()[:2])


@pytest.mark.parametrize("name", DEEP)
def test_a_seed_gives_one_run_and_leaves_torchs_own_state_alone(name):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first, again, other = (
        fit(name, steps=4, random_state=s).label_distributions_ for s in (1, 1, 2)
    )

    assert (first == again).all()
    assert (first != other).any()
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_it_trains_where_the_caller_has_turned_gradients_off(mode):
    with mode():
        found = fit().label_distributions_
    assert (found == fit().label_distributions_).all()


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.integers(1, 3000), st.floats(1, 50), st.floats(0.001, 0.05), st.floats(0.1, 0.9))
def test_each_stage_runs_to_its_end_within_both_budgets(steps, seconds, pace, middle):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(budget, "monotonic", clock := Clock())
        limit, taken = Budget(steps, seconds, None), 0
        for start, end in ((0, middle), (middle, 1)):
            shares = [0]
            for share in limit.shares(start, end, lambda: None):
                shares.append(share)
                clock.now += pace
            assert (np.diff(shares) > 0).all()
            assert shares[-1] == 1
            taken += len(shares) - 1

    assert taken <= steps + 1
    assert clock.now <= seconds + 2 * pace
    assert taken >= 0.9 * min(steps, seconds / pace) - 2


@pytest.mark.parametrize("slow", [{0}, {0, 1, 3}, {5000}])
@pytest.mark.parametrize(("steps", "least"), [(15_000, 15_000), (10**9, 35_000)])
def test_a_few_slow_steps_cost_only_their_own_time(clock, slow, steps, least):
    limit = Budget(steps, 90, None)
    for step, _ in enumerate(limit.shares(0, 1, lambda: None)):
        clock.now += 2 if step in slow else 0.002
    assert limit.steps_taken >= least
    assert clock.now < 90.1


def test_a_fit_that_would_take_too_long_is_cut_to_its_time(clock):
    model = fit("pretraining", steps=10**9, max_seconds=6)
    assert 5.5 < clock.now < 6.2
    assert model.n_steps_ == round(10 * clock.now)


def test_time_to_spare_changes_nothing(clock):
    assert (
        fit(steps=30, max_seconds=9).label_distributions_ == fit(steps=30).label_distributions_
    ).all()


def test_progress_rises_and_is_told_at_most_once_a_second(clock):
    reports = []
    fit("autoencoder", steps=60, progress=lambda done: reports.append((clock.now, done)))

    assert 4 <= len(reports) <= 6
    assert all(done == pytest.approx(now / 6) for now, done in reports)
    assert all(later >= earlier + 1 for (earlier, _), (later, _) in pairwise(reports))


def test_progress_cancels_by_raising_and_leaves_no_half_fitted_model(clock):
    def cancel(done):
        raise InterruptedError

    model, state = fit(), torch.get_rng_state()
    with pytest.raises(InterruptedError):
        model.set_params(steps=10**9, progress=cancel).fit(*blobs(classes=2)[:2])
    with pytest.raises(NotFittedError):
        model.predict(blobs()[0])
    assert torch.equal(torch.get_rng_state(), state)


def test_a_pickle_holds_neither_progress_nor_what_only_training_needs():
    model, X = fit("gan", progress=lambda done: None), blobs()[0]
    loaded = pickle.loads(pickle.dumps(model))

    assert loaded.progress is None
    assert model.progress is not None
    assert not loaded.network_.extras
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()


def test_a_diverging_loss_is_a_clear_error():
    with pytest.raises(TrainingDiverged, match="Lower learning_rate"):
        fit(learning_rate=1e20)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("steps", 0),
        ("steps", 1.5),
        ("max_seconds", 0),
        ("max_seconds", float("nan")),
        ("batch_size", 1),
        ("width", 0),
        ("learning_rate", -1),
        ("unlabelled_weight", -1),
        ("max_unlabelled", -1),
        ("device", "tpu"),
    ],
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        fit(**{name: value})


def test_the_teacher_starts_as_a_copy_and_then_forgets_a_hundredth_a_step():
    student = Student(torch.nn.Linear(1, 1, bias=False))
    for step, weight, average in [(0, 2, 2), (10, 4, 3), (5000, 103, 4)]:
        student.network.weight.data.fill_(weight)
        student.update_teacher(torch.tensor(step))
        assert student.teacher.weight.item() == pytest.approx(average)


@pytest.mark.parametrize("size", [7, 20, 500])
def test_batches_visit_every_row_in_turn_and_draw_labels_from_labelled_rows(size):
    _, _, data = prepare("fixmatch")
    batches = [data.draw(size, torch.tensor(step), torch.tensor(1.0)) for step in range(9)]

    assert torch.cat([batch.rows for batch in batches])[:60].tolist() == [*range(60)]
    assert all(len(batch.rows.unique()) == min(size, 60) for batch in batches)
    assert all((batch.labels >= 0).all() for batch in batches)


@pytest.mark.long
def test_unlabelled_digits_remove_a_third_of_the_errors():
    X, truth = load_digits(return_X_y=True)
    y = reveal(truth, np.arange(30))
    alone, helped = (
        1 - accuracy(estimator(steps=600, device="cpu"), X, y, truth)
        for estimator in (base.NeuralClassifier, catalog.load("mean_teacher"))
    )
    assert helped < alone * 2 / 3
