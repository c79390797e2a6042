import io
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sslcore.classifier import Classifier
from sslcore.learner import Record, learn
from sslcore.pool import build_pool

RNG = np.random.default_rng(0)
TRUTH = np.arange(120) % 2
LABELS = np.where(np.arange(120) < 50, TRUTH, -1)
SIZES = (6 * TRUTH + RNG.normal(size=120)).round(2)
CONTENTS = {
    "text": [f"{('apple pear', 'bus tram')[each]} w{n % 7}" for n, each in enumerate(TRUTH)],
    "table": [(str(size), "ab"[n % 3 == 0]) for n, size in enumerate(SIZES)],
    "image": list((150 * TRUTH[:, None, None] + RNG.integers(99, size=(120, 8, 8))).astype("u1")),
}
COLUMNS = {"text": ["text"], "table": ["size", "shop"], "image": []}


def reloaded(kind, embeddings=None, **options):
    """The classifier from its file, and what the model says of the same items in memory."""
    pool = build_pool(kind, CONTENTS[kind], embeddings=embeddings)
    model, file = learn(pool, LABELS, 2, record=Record(), **options), io.BytesIO()
    Classifier.of(pool, model, ["no", "yes"], COLUMNS[kind]).save(file)
    return Classifier.load(file), model.predict(pool.transform(CONTENTS[kind], embeddings))


def test_a_saved_text_model_reads_texts_and_rows():
    classifier, expected = reloaded("text")
    np.testing.assert_array_equal(classifier.predict_proba(CONTENTS["text"]), expected)
    assert classifier.predict(["a tram", {"text": "one pear"}]) == ["yes", "no"]
    assert classifier.predict([]) == []


def test_a_saved_table_model_reads_a_data_frame_with_numbers_and_gaps():
    classifier, expected = reloaded("table")
    frame = pd.DataFrame({"other": 1, "shop": [row[1] for row in CONTENTS["table"]], "size": SIZES})
    np.testing.assert_allclose(classifier.predict_proba(frame), expected, atol=1e-6)
    gaps = pd.DataFrame({"size": [6, np.nan], "shop": [None, "a"]})
    np.testing.assert_array_equal(
        classifier.predict_proba(gaps), classifier.predict_proba([{"size": "6"}, {"shop": "a"}])
    )
    with pytest.raises(ValueError, match="no column 'shop'"):
        classifier.predict([{"size": 1}])
    with pytest.raises(ValueError, match="a list of items"):
        classifier.predict({"size": 1, "shop": "a"})


@pytest.mark.parametrize(
    ("cells", "typed"),
    [
        (("False", "True"), (False, np.True_)),
        (("01.02.2020", "01.02.2024"), (date(2020, 2, 1), pd.Timestamp("2024-02-01"))),
        (("1", "7"), (np.int64(1), np.float32(7))),
        (("1,5", "7,5"), (1.501, "7.5")),
    ],
    ids=["booleans", "dates", "numpy", "decimal commas"],
)
def test_typed_cells_mean_what_their_spelling_in_the_file_did(cells, typed):
    pool = build_pool("table", [(cells[each],) for each in TRUTH[:20]])
    model = learn(pool, TRUTH[:20], 2, record=Record(), method="supervised")
    classifier = Classifier.of(pool, model, ["no", "yes"], ["x"])
    assert classifier.predict([{"x": value} for value in typed]) == ["no", "yes"]


def test_a_saved_image_model_reads_arrays_and_files(tmp_path):
    classifier, expected = reloaded("image", method="label_spreading")
    first, second, *_ = CONTENTS["image"]
    Image.fromarray(second).save(tmp_path / "second.png")
    found = classifier.predict_proba([first, tmp_path / "second.png", Image.fromarray(first)])
    np.testing.assert_allclose(found, expected[[0, 1, 0]], atol=1e-5)


def test_a_model_of_own_vectors_asks_for_them():
    vectors = np.column_stack([SIZES, -SIZES])
    classifier, expected = reloaded("text", vectors, class_vectors=np.eye(2))
    np.testing.assert_array_equal(classifier.predict_proba(CONTENTS["text"], vectors), expected)
    with pytest.raises(ValueError, match="a vector of 2 numbers"):
        classifier.predict(["bus"])


def test_another_file_is_refused_with_the_cause():
    with pytest.raises(ValueError, match="not a whole Fewlabel model"):
        Classifier.load(io.BytesIO(b"id,text"))
    later = io.BytesIO()
    with zipfile.ZipFile(later, "w") as archive:
        archive.writestr("about.json", '{"format": 99}')
    with pytest.raises(ValueError, match="format 99"):
        Classifier.load(later)
