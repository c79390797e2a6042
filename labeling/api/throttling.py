from typing import Any

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from labeling.rates import Rates

_calls = Rates("calls")


class CallsOfUser(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        if settings.RATE_LIMIT > 0:
            _calls.count(request.user.pk, settings.RATE_LIMIT)
        return True
