import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from sslcore import catalog
from sslcore.neural.device import isolated
from sslcore.neural.images import Distortion, Images
from sslcore.neural.networks import network
from sslcore.neural.vectors import Vectors
from tests.sslcore.deep.parts import CPU, SHAPE, pictures
from tests.sslcore.methods.samples import blobs


@pytest.fixture(autouse=True)
def _seeded():
    with isolated(CPU, 0):
        yield


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(st.tuples(st.integers(2, 40), st.integers(2, 40), st.integers(1, 4)))
def test_an_image_of_any_shape_keeps_its_pixels_through_views_and_a_decoder(shape):
    pixels = np.random.default_rng(0).random((2, *shape), dtype=np.float32)
    inputs = Images(pixels.reshape(2, -1), shape, width=1)
    rows = torch.from_numpy(inputs.encode(pixels.reshape(2, -1)))
    views = inputs.augmentation(rows)

    assert (rows[1, -1].numpy() == pixels[1, :, :, -1]).all()
    assert network(inputs.shapes[::-1])(network(inputs.shapes)(rows)).shape == rows.shape
    for view in (views.weak(rows, torch.arange(2)), views.strong(rows, torch.arange(2))):
        assert view.shape == rows.shape
        assert 0 <= view.min() <= view.max() <= 1


def test_each_copy_of_an_image_moves_its_own_way_and_strong_views_move_further():
    image, copies = torch.zeros(1, 1, 20, 30), torch.zeros(300, dtype=torch.int64)
    image[..., 5:10, 6:12] = 1
    weak, strong = (
        view(image, copies) for view in (Distortion(20, 30).weak, Distortion(20, 30).strong)
    )
    centres = (weak.sum((1, 2)) @ torch.arange(30.0)) / weak.sum((1, 2, 3))

    assert centres.mean() == pytest.approx(8.5, abs=0.3)
    assert 0.5 < centres.std() < 2
    assert (strong - image).abs().mean() > 1.3 * (weak - image).abs().mean()


@pytest.mark.parametrize(
    ("shape", "scale", "cause"),
    [
        ((9, 24), 1, r"\(height, width, channels\)"),
        ((9.0, 8, 3), 1, r"\(height, width, channels\)"),
        ((8, 8, 3), 1, "192 values, but X has 216 columns"),
        ((224, 224, 3), 1, "2 to 128 pixels a side"),
        ((3, 9, 8), 1, "at most 4 channels"),
        (SHAPE, 255, "Divide bytes by 255"),
    ],
)
def test_rows_that_are_no_such_images_are_refused(shape, scale, cause):
    X, y, _ = pictures()
    with pytest.raises(ValueError, match=cause):
        catalog.load("fixmatch")(image_shape=shape).fit(scale * X, y)


def test_new_images_in_bytes_are_refused_too():
    X, y, _ = pictures()
    model = catalog.load("fixmatch")(image_shape=SHAPE, steps=2).fit(X, y)
    with pytest.raises(ValueError, match="Divide bytes by 255"):
        model.predict(255 * X)


def test_columns_are_scaled_one_by_one_only_where_their_units_hide_the_classes():
    X, y, _ = blobs(labels=30, width=30)
    same, unlike = X, X * np.where(np.arange(30) < 3, 1, 1000)
    kept, scaled = (Vectors(rows, y, 1, 0).encode(rows) for rows in (same, unlike))

    np.testing.assert_allclose(scaled.std(axis=0), 1, rtol=1e-4)
    np.testing.assert_allclose(
        kept.std(axis=0), X.std(axis=0) / X.var(axis=0).mean() ** 0.5, rtol=1e-4
    )


def test_a_huge_vocabulary_becomes_a_few_dense_columns():
    X = sparse.random(40, 20_000, density=0.001, format="csr", random_state=0)
    rows = Vectors(X, np.arange(40) % 2, 1, 0).encode(X)
    assert rows.shape == (40, 40)
    assert np.square(rows).mean() == pytest.approx(1, rel=1e-3)


def test_noise_follows_the_rows_spacing_and_leaves_each_in_its_cluster():
    sizes = []
    for spread in (0.002, 0.02):
        X, y, _ = blobs(n=300, spread=spread)
        inputs = Vectors(X, y, 1, 0)
        rows = torch.from_numpy(inputs.encode(X))
        views = inputs.augmentation(rows.numpy())
        sizes.append((views.weak(rows, torch.arange(300)) - rows).std())
        assert (
            views.strong(rows, torch.arange(300))[:, :3].argmax(1) == rows[:, :3].argmax(1)
        ).all()
    assert sizes[1] / sizes[0] == pytest.approx(10, rel=0.2)
