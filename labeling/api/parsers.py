import json
from typing import IO, Any

from rest_framework.parsers import JSONParser
from rest_framework.utils.json import strict_constant

from labeling import limits
from labeling.errors import BadInput, TooLarge


class Json(JSONParser):
    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        try:
            return json.load(stream, parse_constant=strict_constant)
        except ValueError as error:
            raise BadInput(f"The body is not valid JSON: {error}") from None
        except RecursionError:
            raise too_deep() from None


def too_deep() -> TooLarge:
    return TooLarge(f"The JSON is nested more than {limits.NESTING} deep.")
