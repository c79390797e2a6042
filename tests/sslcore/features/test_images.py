import io

import numpy as np
import pytest
from PIL import Image

from sslcore.features.embedder import Embedder, choose_embedder
from sslcore.features.image_encoder import DEFAULT_IMAGE_ENCODER, embed_images
from sslcore.features.pictures import upright
from sslcore.pool import build_pool


def saved(image, file_format="PNG", **options):
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def noise(count, side, seed=0):
    return list(np.random.default_rng(seed).integers(256, size=(count, side, side, 3), dtype="u1"))


@pytest.mark.parametrize(
    ("file", "colour"),
    [
        (saved(Image.new("RGBA", (4, 4), (0, 0, 0, 0))), (255, 255, 255)),
        (saved(Image.new("P", (4, 4), 0), transparency=0), (255, 255, 255)),
        (saved(Image.new("LA", (4, 4), (90, 255))), 90),
        (saved(Image.new("I;16", (4, 4), 0x4000)), 0x40),
        (saved(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG"), (255, 0, 0)),
        (saved(Image.new("RGB", (4, 4), (0, 0, 200)), "WEBP", lossless=True), (0, 0, 200)),
    ],
    ids=["clear", "clear palette", "grey and alpha", "16 bits", "CMYK", "WebP"],
)
def test_every_colour_mode_is_seen_as_a_person_would(file, colour):
    assert upright(file, 32).getpixel((1, 1)) == pytest.approx(colour, abs=2)


def test_a_photo_taken_sideways_is_turned_upright():
    image, exif = Image.new("L", (40, 20)), Image.Exif()
    image.paste(255, (0, 0, 20, 20))
    exif[0x0112] = 6  # The stored left side is the top.
    seen = upright(saved(image, "JPEG", exif=exif), 64)
    assert seen.size == (20, 40) and seen.getpixel((10, 5)) > 200 > seen.getpixel((10, 35))


def test_only_small_images_keep_their_raw_pixels():
    small, large = noise(20, 16), noise(20, 64)
    np.testing.assert_array_equal(build_pool("image", small).views.pixels, small)
    assert build_pool("image", large).views.pixels is None


def test_the_items_decide_what_is_embedded():
    notes = [(f"{n}", f"the parcel {n} came late and it was badly damaged") for n in range(60)]
    assert choose_embedder("image", noise(3, 32)) == Embedder("image", DEFAULT_IMAGE_ENCODER)
    assert choose_embedder("image", noise(3, 28)) is None
    assert choose_embedder("image", noise(3, 28), "mine") == Embedder("image", "mine")
    assert choose_embedder("image", noise(3, 64), "None") is None
    assert choose_embedder("table", notes).columns == (1,)
    assert choose_embedder("table", [row[:1] for row in notes]) is None


@pytest.mark.long
@pytest.mark.parametrize("pooled", [True, False])
def test_a_folder_with_an_image_model_gives_the_same_unit_rows_each_load(tmp_path, pooled):
    from transformers import ViTConfig, ViTImageProcessor, ViTModel

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 32}
    model = ViTModel(ViTConfig(**sizes), add_pooling_layer=pooled)
    for copy in "ab":
        model.save_pretrained(tmp_path / copy)
        ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(tmp_path / copy)
    pictures = [*noise(9, 40), np.zeros((1, 1), "u1"), np.zeros((3, 9000), "u1"), noise(1, 3)[0]]
    first, second = (embed_images(pictures, str(tmp_path / copy)) for copy in "ab")

    assert (first.shape, first.dtype) == ((12, 8), np.float32)
    np.testing.assert_allclose(np.linalg.norm(first, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(first, second, atol=1e-5)
