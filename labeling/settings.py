"""Django settings. Everything an operator may change comes from the environment."""

import os
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from labeling import limits
from labeling.environment import (
    bucket_options,
    database,
    networks,
    one_of,
    public_address,
    redis_address,
    setting,
    text_of,
    words,
    yes_or_no,
)
from labeling.home import prepare_home

HOME = Path(text_of("FEWLABEL_HOME") or user_data_path("fewlabel")).expanduser().resolve()
_install_key = prepare_home(HOME)
GIVEN_KEY = text_of("FEWLABEL_SECRET_KEY")
SECRET_KEY = GIVEN_KEY or _install_key
DEBUG = False
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *setting("FEWLABEL_HOSTS", words)]

PUBLIC_URL = text_of("FEWLABEL_URL")
if PUBLIC_URL:
    PUBLIC_URL, _public_host = setting("FEWLABEL_URL", public_address)
    ALLOWED_HOSTS.append(_public_host)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
# Fewlabel speaks no TLS itself, so an https address means that a proxy does.
BEHIND_PROXY = PUBLIC_URL.startswith("https:")
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^readyz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Browsers' preload lists take whole domains and months to leave: that is for its owner to ask.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

DATABASE_URL = text_of("DATABASE_URL")
REDIS_URL = setting("REDIS_URL", redis_address)
DATABASES: dict[str, dict[str, Any]] = {
    "default": (
        setting("DATABASE_URL", database)
        if DATABASE_URL
        else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "fewlabel.sqlite3"}
    )
    | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    # SQLite has one writer. IMMEDIATE makes a transaction wait for its turn at the start, where a
    # deferred one would fail on its first write.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # One large transaction would otherwise leave the log at its size for good.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-32000; "
        f"PRAGMA journal_size_limit={64 * 1024**2}",
    }
else:
    # Without keepalives on both ends, a machine that vanishes in mid-transaction holds its data
    # set's lock for over two hours.
    _keepalives = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 10,
        **_keepalives,
        "options": " ".join(f"-c tcp_{name}={value}" for name, value in _keepalives.items()),
        **DATABASES["default"].get("OPTIONS", {}),
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# A model name or a folder; "none" keeps text data sets on word features.
TEXT_ENCODER = text_of("FEWLABEL_TEXT_ENCODER")
# Likewise; "none" keeps image data sets on pixel features.
IMAGE_ENCODER = text_of("FEWLABEL_IMAGE_ENCODER")
# Else a download would tell the hub about this machine's libraries.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Whether slower methods take turns against the blend in the background.
CHALLENGERS = setting("FEWLABEL_CHALLENGERS", yes_or_no, "true")

# API calls a minute for each user and server process; 0 is no limit.
RATE_LIMIT = setting("FEWLABEL_RATE_LIMIT", int, "120000")
# Private networks that webhooks may be sent to.
WEBHOOK_NETWORKS = setting("FEWLABEL_WEBHOOK_NETWORKS", networks)
# Whose X-Forwarded headers count behind a proxy: by default, this machine and private networks.
PROXIES = setting(
    "FEWLABEL_PROXIES", networks, "127.0.0.0/8,::1,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,fc00::/7"
)

INSTALLED_APPS = [
    "labeling",
    "workers",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "labeling.proxy.PublicHost",
    "labeling.api.errors.JsonFailures",
    "django.middleware.security.SecurityMiddleware",
    "labeling.web.middleware.ContentSecurityPolicy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "labeling.web.middleware.RefusalPage",
]
ROOT_URLCONF = "labeling.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

AUTH_USER_MODEL = "labeling.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"

# Static files are served from inside the package, so an install needs no collecting step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = HOME / "files"
S3_URL = text_of("FEWLABEL_S3_URL")
STORAGES = {
    "default": (
        {
            "BACKEND": "labeling.stores.bucket.BucketStore",
            "OPTIONS": setting("FEWLABEL_S3_URL", bucket_options),
        }
        if S3_URL
        else {"BACKEND": "labeling.stores.folder.FolderStore"}
    ),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "labeling.api.authentication.BearerAuthentication",
        "labeling.api.authentication.PageAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "labeling.api.negotiation.AlwaysJson",
    "DEFAULT_THROTTLE_CLASSES": ["labeling.api.throttling.CallsOfUser"],
    "DEFAULT_SCHEMA_CLASS": "labeling.api.schema.EndpointSchema",
    "EXCEPTION_HANDLER": "labeling.api.errors.handle",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Fewlabel",
    "APPEND_COMPONENTS": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    "COMPONENT_SPLIT_REQUEST": True,
    "COMPONENT_SPLIT_PATCH": False,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [],
    "SORT_OPERATION_PARAMETERS": False,
}

TIME_ZONE = "UTC"
USE_I18N = False

_LOG_LEVEL = setting(
    "FEWLABEL_LOG_LEVEL", one_of("debug", "info", "warning", "error", "critical"), "warning"
)
_LOG_FORMAT = setting("FEWLABEL_LOG_FORMAT", one_of("json", "text"))
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"lines": {"()": "labeling.logs.Lines", "form": _LOG_FORMAT}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "lines"}},
    "root": {"handlers": ["stderr"], "level": _LOG_LEVEL.upper()},
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
