"""The product's settings, with all state in a throwaway folder."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("FEWLABEL_", "AWS_", "PG")) or name in ("DATABASE_URL", "REDIS_URL"):
        del os.environ[name]
os.environ.update(
    FEWLABEL_HOME=tempfile.mkdtemp(prefix="fewlabel-test-"),
    FEWLABEL_TEXT_ENCODER="none",
    FEWLABEL_IMAGE_ENCODER="none",
    FEWLABEL_CHALLENGERS="false",
    # boto gets made-up keys, and looks for no others in a file or at a metadata address.
    AWS_ACCESS_KEY_ID="test",
    AWS_SECRET_ACCESS_KEY="test",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    BOTO_CONFIG=os.devnull,
)
atexit.register(shutil.rmtree, os.environ["FEWLABEL_HOME"], ignore_errors=True)

from labeling.settings import *  # noqa: F403
from labeling.settings import DATABASES, HOME

# A file, as in production, so that threads and their locks behave the same.
DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
