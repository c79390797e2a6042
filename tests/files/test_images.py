import io
import pickle
import unicodedata

import numpy as np
import pytest
from PIL import Image

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.archives import Damaged
from labeling.files.pictures import THUMBNAIL, UPRIGHT, read_picture
from labeling.files.readers import read_table
from tests.files.samples import image, json_lines, npz, zipped

PNG = image()
PIXELS = np.arange(2 * 4 * 5 * 3, dtype=np.uint8).reshape(2, 4, 5, 3)


def opened(content):
    return Image.open(io.BytesIO(content))


@pytest.mark.parametrize(
    ("kind", "mode", "suffix"),
    [
        *(("PNG", mode, ".png") for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]),
        *(("JPEG", mode, ".jpg") for mode in ["L", "RGB", "CMYK"]),
        *(("WEBP", mode, ".webp") for mode in ["RGB", "RGBA"]),
    ],
)
def test_every_colour_mode_is_kept_and_gets_a_true_thumbnail(kind, mode, suffix):
    content = image("black", kind, (600, 300), mode)
    picture = read_picture(content)
    thumbnail = opened(picture.copies[THUMBNAIL])
    assert (picture.content, picture.suffix, thumbnail.size) == (content, suffix, (256, 128))
    assert np.asarray(thumbnail).max() < 8


def test_what_is_transparent_is_white_in_a_thumbnail():
    picture = read_picture(image("black", size=(300, 300), transparency=(0, 0, 0)))
    assert np.asarray(opened(picture.copies[THUMBNAIL])).min() == 255


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_rotated_photo_is_shown_upright(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    copies = read_picture(image(kind=kind, size=(600, 300), exif=exif)).copies
    sizes = {suffix: opened(content).size for suffix, content in copies.items()}
    assert sizes == {THUMBNAIL: (128, 256)} | ({} if kind == "JPEG" else {UPRIGHT: (300, 600)})


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"<svg onload=''/>",
        image(kind="GIF"),
        image(kind="JPEG", size=(99, 99))[:-60],
        PNG[:45],
    ],
    ids=["empty", "markup", "gif", "half a jpeg", "half a png"],
)
def test_what_does_not_decode_in_full_is_damaged(content):
    with pytest.raises(Damaged):
        read_picture(content)


def test_too_many_pixels_are_refused_from_the_header_alone(monkeypatch):
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 47)
    with pytest.raises(TooLarge, match="8 x 6 pixels; the limit is 47"):
        read_picture(PNG[:45])


@pytest.mark.parametrize(
    "labels",
    [
        {"cat/1.png": "cat", "dog/1.png": "dog", "loose.png": None, "Unlabeled/2.png": None},
        {"cat/2031/1.png": "cat", "dog/1.PNG": "dog"},
        {"train/cat/1.png": "cat", "train/dog/1.png": "dog", "test/1.png": None},
        {"train/train/1.png": "train", "train/bus/1.png": "bus"},
        {"train/1.png": "train", "bus/1.png": "bus"},
        {"images/1.png": None, "images/2.png": None},
        {"1.png": None},
    ],
)
def test_subfolders_are_classes_but_splits_and_wrappers_are_not(read, labels):
    rows = read(zipped({f"my photos/{path}": PNG for path in labels}))
    assert {row["id"]: row.get("label") for row in rows} == labels


def test_a_lone_subfolder_is_a_class_once_the_data_set_has_it(read):
    assert read(zipped({"Cat/1.png": PNG}), classes={"cat"}) == [{"id": "1.png", "label": "Cat"}]


def test_a_folder_reads_as_its_zip_does_and_stray_files_are_ignored(tmp_path, open_table):
    strays = [".DS_Store", "cat/._1.png", "__MACOSX/cat/1.png", "dog/Thumbs.db", "README.md"]
    files = dict.fromkeys([unicodedata.normalize("NFD", "bär/1.png"), "dog/1.png", *strays], PNG)
    for path, content in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(content)
    (tmp_path / "dog/back").symlink_to(tmp_path)
    windows = {path.replace("/", "\\"): content for path, content in files.items()}
    for table in read_table(tmp_path, "x"), open_table(zipped(files)), open_table(zipped(windows)):
        assert [[*row.values.values()] for row in table.rows()] == [
            ["bär/1.png", "bär"],
            ["dog/1.png", "dog"],
        ]
        assert table.notes == ["Files that are no images were ignored: 'README.md'."]


def test_metadata_gives_labels_and_columns_to_the_images_beside_it(open_table):
    files = dict.fromkeys(["train/a.png", "train/more/b.png", "train/c.png", "test/a.png"], PNG)
    files["train/metadata.csv"] = (
        "file_name,label,lens\na.png,x,01\n./more/b.png,y,\n../../e.png,x,"
    )
    files["test/metadata.jsonl"] = json_lines([{"file_name": "a.png", "label": ["y"]}])
    table = open_table(zipped(files))
    assert [row.values for row in table.rows()] == [
        {"id": "test/a.png", "label": ["y"]},
        {"id": "train/a.png", "label": "x", "lens": "01"},
        {"id": "train/more/b.png", "label": "y", "lens": ""},
        {"id": "train/c.png"},
    ]
    assert table.notes == ["The metadata names images that are not there: '../../e.png'."]


def test_folders_stay_classes_beside_metadata_without_labels(read):
    files = dict.fromkeys(["cat/1.png", "dog/2.png", "unlabelled/3.png"], PNG)
    rows = read(zipped(files | {"metadata.csv": "file_name,lens\ncat/1.png,50"}))
    assert [row.get("label") for row in rows] == ["cat", "dog", None]


def test_the_folders_of_an_export_add_no_second_label_column(read):
    metadata = "file_name,kind,label_source,confidence\ncat/1.png,cat,human,\ndog/2.png,dog,human,"
    files = dict.fromkeys(["cat/1.png", "dog/2.png"], PNG) | {"metadata.csv": metadata}
    assert [*read(zipped(files))[0]] == ["id", "kind", "label_source", "confidence"]


def test_any_table_of_file_names_is_metadata_and_may_bring_its_own_ids(read):
    files = {
        "all.jsonl": json_lines([{"id": 5, "filename": "a.png", "label": []}]),
        "in/a.png": PNG,
    }
    assert read(zipped(files)) == [{"id": 5, "path": "a.png", "label": []}]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"../b.png": PNG}, "leads out of the archive"),
        ({"x\\..\\..\\b.png": PNG}, "leads out of the archive"),
        ({"./a.png": PNG}, "is there twice"),
        ({"metadata.csv": "name,label\na.png,x"}, "needs a column 'file_name'"),
        ({"metadata.csv": "file_name,label\na.png,x,y\n,\n,"}, "'metadata.csv': Line 2"),
        (
            {"metadata.csv": "file_name,label\na.png,x\na.png,y"},
            "Line 3 describes 'a.png' a second",
        ),
    ],
)
def test_a_faulty_archive_is_refused_with_its_cause(read, files, cause):
    with pytest.raises(BadInput, match=cause):
        read(zipped({"a.png": PNG} | files))


@pytest.mark.parametrize("limit", ["IMAGE_BYTES", "ARCHIVE_FILES"])
def test_an_archive_over_a_limit_is_refused_before_any_image_is_read(
    open_table, monkeypatch, limit
):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(TooLarge):
        open_table(zipped({"a.png": PNG, "b.png": PNG}))


@pytest.mark.parametrize("pixels", [PIXELS, PIXELS[..., 0].copy(), PIXELS[..., :1].copy()])
def test_arrays_become_lossless_images_with_named_classes(open_table, pixels):
    table = open_table(npz(images=pixels, labels=[1, -1], classes=["cat", "dog"]))
    rows = list(table.rows())
    assert [row.values for row in rows] == [{"id": 0, "label": "dog"}, {"id": 1, "label": None}]
    assert table.classes == ["cat", "dog"]
    assert np.array_equal([opened(row.picture().content) for row in rows], pixels.squeeze())


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x": PIXELS}, "no array 'images', only 'x'"),
        ({"images": PIXELS / 255}, "holds float64.*uint8"),
        ({"images": PIXELS.reshape(2, 3, 4, 5)}, "1 to 4 channels"),
        ({"images": np.asfortranarray(PIXELS)}, "C order"),
        ({"images": PIXELS, "labels": [0]}, "2 images but 1 labels"),
        ({"images": PIXELS, "labels": [0, 2], "classes": ["a", "b"]}, "Image 1 has the label 2"),
        ({"images": PIXELS, "labels": np.array(["a", None])}, "Python objects"),
    ],
)
def test_unfit_arrays_are_refused_and_nothing_is_unpickled(read, monkeypatch, arrays, cause):
    content = npz(**arrays)
    monkeypatch.delattr(pickle, "load")
    with pytest.raises(BadInput, match=cause):
        read(content)


def test_an_array_is_judged_by_its_header_before_memory_is_set_aside(read):
    header = io.BytesIO()
    claim = {"descr": "|u1", "fortran_order": False, "shape": (10**6, 8000, 8000)}
    np.lib.format.write_array_header_1_0(header, claim)
    with pytest.raises(BadInput, match="shorter than its header says"):
        read(zipped({"images.npy": header.getvalue()}))
