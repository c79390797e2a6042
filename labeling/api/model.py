"""The trained model."""

from labeling.api.endpoints import Routes

routes = Routes()
