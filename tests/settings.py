"""The product's settings, with all state in a throwaway folder."""

import atexit
import os
import shutil
import tempfile

os.environ["FEWLABEL_HOME"] = tempfile.mkdtemp(prefix="fewlabel-test-")
os.environ["FEWLABEL_TEXT_ENCODER"] = os.environ["FEWLABEL_IMAGE_ENCODER"] = "none"
os.environ["FEWLABEL_CHALLENGERS"] = "false"
os.environ.pop("DATABASE_URL", None)
os.environ.pop("REDIS_URL", None)
atexit.register(shutil.rmtree, os.environ["FEWLABEL_HOME"], ignore_errors=True)

from labeling.settings import *  # noqa: F403
from labeling.settings import DATABASES, HOME

# A file, as in production, so that threads and their locks behave the same.
DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
