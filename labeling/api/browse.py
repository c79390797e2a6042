"""Looking through items."""

from labeling.api.endpoints import Routes

routes = Routes()
