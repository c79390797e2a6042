"""Checking a reply against the OpenAPI schema."""

from functools import cache

from jsonschema import Draft202012Validator

from labeling.api.schema import document


def operations():
    """Each operation by its id, with its `method` and `path`."""
    return {
        operation["operationId"]: operation | {"method": method, "path": path}
        for path, methods in document()["paths"].items()
        for method, operation in methods.items()
    }


def check_reply(reply):
    """For a reply from Django's test client."""
    endpoint = reply.resolver_match.func.cls.endpoints[reply.request["REQUEST_METHOD"]]
    name, status = endpoint.view.__name__, str(reply.status_code)
    described = operations()[name]["responses"][status].get("content")
    if not described:
        assert not reply.content
        return
    media_type = reply["Content-Type"].partition(";")[0]
    assert described.keys() & {media_type, f"{media_type.partition('/')[0]}/*"}, media_type
    if "produces" not in endpoint.options or reply.status_code >= 400:
        _validator(name, status).validate(reply.json())


@cache
def _validator(name, status):
    shape = operations()[name]["responses"][status]["content"]["application/json"]["schema"]
    return Draft202012Validator(_plain(shape) | {"components": _plain(document()["components"])})


def _plain(part):
    """JSON Schema has no `nullable`."""
    if isinstance(part, list):
        return [_plain(each) for each in part]
    if not isinstance(part, dict):
        return part
    inner = {key: _plain(value) for key, value in part.items()}
    return {"anyOf": [inner, {"type": "null"}]} if part.get("nullable") is True else inner
