"""The `fewlabel` command, which runs Django's management commands."""

import os
import sys
from importlib import import_module

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line

USAGE = """\
usage: fewlabel COMMAND [options]

  demo       serve a real data set, ready to label, and print a link that signs you in
  serve      serve the pages and the API, and run background jobs unless REDIS_URL is set
  worker     run background jobs from Redis
  scheduler  retry the jobs of dead workers, and webhooks; every worker does so too
  migrate    bring PostgreSQL's tables up to date; SQLite needs no such step
  adduser    create a user and print an API token
  moduser    make a user a guest, a regular user or an admin
  deluser    remove a user, and keep their answers
  signin     print a link that signs a user in once
  import     create a data set from a file, or add to one
  export     write a data set with its labels
  backup     write the whole install to one file, while it runs
  restore    put a backup into an empty install, on SQLite or PostgreSQL
  simulate   try the whole loop on a file whose labels you already have
  methods    list the learning methods

`fewlabel COMMAND --help` gives the options, and `fewlabel help` lists Django's own commands.
"""


def main() -> None:
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        sys.stdout.write(USAGE)
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "labeling.settings"
    try:
        import_module("labeling.settings")
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(f"Fewlabel cannot start. {error}")
    execute_from_command_line(["fewlabel", *sys.argv[1:]])
