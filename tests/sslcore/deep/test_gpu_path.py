"""What a captured, mixed-precision step needs, as far as a CPU can show it."""

from contextlib import contextmanager

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from sslcore import catalog
from sslcore.neural import device, trainer
from sslcore.neural.networks import Classifier
from sslcore.neural.trainer import Step
from tests.sslcore.deep.parts import DEEP, SHAPE, pictures, prepare
from tests.sslcore.methods.samples import blobs

WAITS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
each_method = pytest.mark.parametrize("name", DEEP)
each_input = pytest.mark.parametrize("images", [False, True], ids=["vectors", "images"])


class Recording(TorchDispatchMode):
    """Every operation with its arguments, tensors by their shape alone."""

    def __init__(self):
        super().__init__()
        self.operations, self.waits = [], []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.namespace == "aten":
            self.operations.append(
                (operation, tree_map_only(torch.Tensor, torch.Tensor.size, (args, kwargs)))
            )
        if operation is torch.ops.aten.index.Tensor:  # Only a mask makes its shape depend on data.
            waits = any(index is not None and index.dtype == torch.bool for index in args[1])
        else:
            waits = WAITS & set(operation.tags) or operation is torch.ops.aten.lift_fresh.default
        if waits:
            self.waits.append(operation)
        return operation(*args, **(kwargs or {}))


def steps_of(name, images):
    _, recipe, data = prepare(name, images)
    student = recipe.student()
    return [Step(recipe, stage, student, data, 8) for stage in recipe.stages]


def addresses(step):
    own = [value for value in vars(step).values() if isinstance(value, torch.Tensor)]
    state = [
        own,
        step.student.state_dict(),
        step.data.state_dict(),
        [*step.optimiser.state.values()],
    ]
    return [tensor.data_ptr() for tensor in tree_leaves(state)]


@pytest.mark.parametrize(
    "read", [float, bool, lambda x: x[x > 0], torch.nonzero, lambda x: x + torch.tensor([1])]
)
def test_the_recording_notices_what_would_wait_for_a_gpu(read):
    with Recording() as recording:
        read(torch.ones(1))
    assert recording.waits


@each_method
@each_input
def test_every_step_is_the_same_operations_on_the_same_memory_and_reads_nothing_back(name, images):
    for step in steps_of(name, images):
        step()
        before, recordings = addresses(step), []
        for share in (0.01, 0.9):
            step.schedule(share)
            with Recording() as recording:
                step()
            recordings.append(recording)

        assert not recordings[0].waits
        assert recordings[0].operations == recordings[1].operations
        assert addresses(step) == before


@pytest.mark.long
@each_method
@each_input
def test_a_loss_needs_no_value_and_no_tensor_from_another_device(name, images, monkeypatch):
    monkeypatch.setattr(torch, "_sample_dirichlet", torch.rand_like)  # It has no meta kernel.
    _, recipe, data = prepare(name, images)
    student, zero = recipe.student().to("meta"), torch.zeros((), device="meta")
    for stage in recipe.stages:
        stage.loss(student, data.to("meta").draw(8, zero.long(), zero)).backward()
    assert all(weights.grad.is_meta for weights in student.network.parameters())


@pytest.mark.long
@each_method
@each_input
def test_a_step_works_in_bfloat16(name, images, monkeypatch):
    monkeypatch.setattr(trainer, "mixed_precision", lambda _: torch.autocast("cpu", torch.bfloat16))
    for step in steps_of(name, images):
        step.schedule(0.5)
        step()
        step.check()
        assert step.total != 0


def test_a_step_is_warmed_up_captured_once_and_then_only_replayed(monkeypatch):
    events = []

    class Graph:
        def replay(self):
            events.append("replay")

    @contextmanager
    def capture(graph, **options):
        events.append("begin")
        yield
        events.append("end")

    monkeypatch.setattr(torch.cuda, "CUDAGraph", Graph)
    monkeypatch.setattr(torch.cuda, "graph", capture)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda: None)
    run = device.accelerated(lambda: events.append("step"), torch.device("cuda"))
    for _ in range(6):
        run()
    assert events == ["step"] * 3 + ["begin", "step", "end"] + ["replay"] * 3


def with_memory_for(size, monkeypatch):
    plain = Step.__call__

    def limited(step):
        if step.batch_size > size and step.count == 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        plain(step)

    monkeypatch.setattr(Step, "__call__", limited)


def test_running_out_of_memory_starts_afresh_with_a_batch_that_fits(monkeypatch):
    X, y, _ = blobs()
    expected = catalog.load("flexmatch")(steps=10, batch_size=16, device="cpu").fit(X, y)
    with_memory_for(20, monkeypatch)
    model = catalog.load("flexmatch")(steps=10, batch_size=64, device="cpu").fit(X, y)

    assert (model.batch_size, model.batch_size_, model.n_steps_) == (64, 16, 10)
    assert (model.label_distributions_ == expected.label_distributions_).all()


def test_running_out_of_memory_while_scoring_does_not_lose_the_fit(monkeypatch):
    X, y, _ = blobs()
    expected = catalog.load("fixmatch")(steps=5).fit(X, y).label_distributions_
    plain, failures = Classifier.forward, [torch.OutOfMemoryError("CUDA out of memory.")]

    def forward(network, rows):
        if failures and not network.training:
            raise failures.pop()
        return plain(network, rows)

    monkeypatch.setattr(Classifier, "forward", forward)
    found = catalog.load("fixmatch")(steps=5).fit(X, y).label_distributions_
    assert not failures
    assert found == pytest.approx(expected, abs=0.01)


def test_no_batch_fitting_is_a_clear_error(monkeypatch):
    with_memory_for(0, monkeypatch)
    with pytest.raises(MemoryError, match="even for batches of 8 rows"):
        catalog.load("fixmatch")(steps=10, device="cpu").fit(*blobs()[:2])


def test_asking_for_a_gpu_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert device.choose_device("auto").type == "cpu"
    with pytest.raises(ValueError, match="no CUDA GPU"):
        catalog.load("fixmatch")(device="cuda").fit(*blobs()[:2])


@pytest.mark.long
@each_method
@pytest.mark.parametrize(
    "where",
    [
        "cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
        ),
    ],
)
def test_images_are_learnt_and_the_model_ends_on_the_cpu(name, where):
    X, y, _ = pictures()
    model = catalog.load(name)(steps=100, batch_size=16, image_shape=SHAPE, device=where).fit(X, y)
    assert model.score(*pictures(seed=1)[::2]) > 0.9
    assert all(tensor.is_cpu for tensor in model.network_.state_dict().values())
