"""The tests' settings on PostgreSQL: `pytest --ds tests.settings_postgresql`."""

from tests.settings import *  # noqa: F403
from tests.settings import DATABASES, HOME

# Nothing listens in this folder. tests/conftest.py starts a server and puts its address here.
DATABASES["default"] |= {
    "ENGINE": "django.db.backends.postgresql",
    "HOST": str(HOME),
    "NAME": "postgres",
    "USER": "fewlabel",
    "OPTIONS": {},
    "TEST": {},
}
