"""Small files, made in memory."""

import io
import json
import zipfile

import numpy as np
from PIL import Image


def image(colour="red", kind="PNG", size=(8, 6), mode="RGB", **saving):
    file = io.BytesIO()
    Image.new("RGB", size, colour).convert(mode).save(file, kind, **saving)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def json_lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)
