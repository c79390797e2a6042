from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin


class PublicHost(MiddlewareMixin):
    """Links name the public address, whatever a TLS proxy has made of the Host header."""

    def process_request(self, request: HttpRequest) -> None:
        if request.path_info in ("/healthz", "/readyz"):
            # A load balancer asks by this machine's IP address, which is no allowed host.
            request.META["HTTP_HOST"] = "localhost"
        elif settings.BEHIND_PROXY and request.is_secure():
            request.META["HTTP_HOST"] = urlsplit(settings.PUBLIC_URL).netloc
