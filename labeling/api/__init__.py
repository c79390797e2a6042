"""The REST API. It checks the shape of requests and leaves every rule to the services."""
