from html import unescape

from django.utils.html import strip_tags


def words(response):
    """The page as a person reads it."""
    return " ".join(unescape(strip_tags(response.text)).split())
