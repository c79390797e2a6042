import io

from django.core.management import call_command


def run(*args):
    """Gives what it wrote to standard error."""
    errors = io.StringIO()
    call_command(*map(str, args), stdout=io.StringIO(), stderr=errors)
    return errors.getvalue()
