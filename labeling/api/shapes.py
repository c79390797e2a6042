"""What request bodies, query strings and replies are declared with."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

from labeling.errors import BadInput


class Body(serializers.Serializer):
    @classmethod
    def read(cls, sent: Any) -> dict[str, Any]:
        """A misspelt name is refused, so that it is not silently without effect."""
        body = cls(data=sent)
        body.is_valid(raise_exception=True)
        if unknown := sent.keys() - body.fields.keys():
            known = ", ".join(body.fields)
            raise BadInput(f"Unknown field {min(unknown)!r}. Known: {known}.")
        return dict(body.validated_data)


class Params(Body):
    @classmethod
    def read(cls, sent: Any) -> dict[str, Any]:
        """As a plain mapping, since in a form DRF takes a missing boolean for false."""
        for name, values in sent.lists():
            if len(values) > 1:
                raise BadInput(f"The parameter {name!r} is given more than once.")
        return super().read(sent.dict())


class Reply(serializers.Serializer):
    pass


class OpenReply(Reply):
    def to_representation(self, instance: Mapping[str, Any]) -> dict[str, Any]:
        """Keys that are not declared pass too: these are reports, which gain figures over time."""
        return dict(instance)


class Id(serializers.IntegerField):
    """A row's id in a request, within what the database can compare."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=2**63 - 1, **options)
