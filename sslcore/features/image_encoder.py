"""Image embeddings. Torch is imported only when a model is first needed."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from sslcore.features.pictures import Picture, upright
from sslcore.features.pretrained import load_pretrained

DEFAULT_IMAGE_ENCODER = "facebook/dinov2-small"
# Photos are decoded at no less than this, which is above the input size of the usual encoders.
_SIDE = 448
# An encoder crops to a square. Cropping most of it first keeps a thin strip from being blown up.
_MAX_ASPECT = 3
_BATCH = {"cpu": 8, "cuda": 64}


def embed_images(pictures: Sequence[Picture], encoder: str) -> np.ndarray:
    """One float32 unit row for each picture. `encoder` is a name on the hub, or a folder."""
    import torch

    network = _load(encoder)
    batch, parts, done = _BATCH[network.device], [], 0
    while done < len(pictures):
        try:
            parts.append(network(pictures[done : done + batch]))
            done += batch
        except torch.OutOfMemoryError:
            if batch == 1:
                raise
            batch //= 2
    return torch.cat(parts).cpu().numpy()


class _Network:
    def __init__(self, name: str, local_files_only: bool) -> None:
        import torch
        from transformers import AutoImageProcessor, AutoModel

        self.prepare = AutoImageProcessor.from_pretrained(name, local_files_only=local_files_only)
        model, found = AutoModel.from_pretrained(
            name, local_files_only=local_files_only, output_loading_info=True
        )
        # A checkpoint made for classifying may lack the pooling layer, which is then random.
        self.pooled = not any("pooler" in key for key in found["missing_keys"])
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.model = getattr(model, "vision_model", model).to(self.device).eval()

    def __call__(self, pictures: Sequence[Picture]) -> Any:
        import torch

        images = [_middle(upright(picture, _SIDE)).convert("RGB") for picture in pictures]
        pixels = self.prepare(images=images, return_tensors="pt", input_data_format="channels_last")
        with torch.inference_mode(), torch.autocast(self.device, enabled=self.device == "cuda"):
            out = self.model(pixel_values=pixels["pixel_values"].to(self.device))
            vectors = out.pooler_output if self.pooled else out.last_hidden_state[:, 0]
            return torch.nn.functional.normalize(vectors.flatten(1).float())


def _middle(image: Any) -> Any:
    width, height = (min(side, _MAX_ASPECT * min(image.size)) for side in image.size)
    left, top = (image.width - width) // 2, (image.height - height) // 2
    return image.crop((left, top, left + width, top + height))


@cache
def _load(encoder: str) -> _Network:
    return load_pretrained(encoder, _Network)
