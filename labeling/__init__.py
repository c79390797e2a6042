"""The labelling service: models, services, REST API and pages."""
