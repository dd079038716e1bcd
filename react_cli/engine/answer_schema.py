"""An answer that has to be JSON of a given shape."""

import json
import re
from typing import Any

from react_cli.errors import ConfigError
from react_cli.messages import Json, to_json


def instruction(schema: Json) -> str:
    """What follows the question."""
    return f"\n\nYour final answer must be only JSON that fits this schema: {to_json(schema)}"


class AnswerSchema:
    def __init__(self, shape: Any) -> None:
        """`shape` is a JSON Schema or a pydantic model."""
        self._model = shape if hasattr(shape, "model_json_schema") else None
        self.schema: Json = shape.model_json_schema() if self._model else shape
        if self._model is None:
            import jsonschema
            from referencing import Registry

            try:
                if not isinstance(shape, dict):
                    raise jsonschema.SchemaError("it is not an object")
                validator = jsonschema.validators.validator_for(shape)
                validator.check_schema(shape)
            except jsonschema.SchemaError as error:
                raise ConfigError(f"That is not a JSON Schema: {error.message}.") from error
            self._validator = validator(shape, registry=Registry())  # which fetches no $ref

    def read(self, answer: str) -> tuple[str, Any]:
        """The JSON text and its value. A ValueError says what is wrong."""
        fenced = re.search(r"(?s)```(?:json)?\s*\n(.*)```", answer)
        text = (fenced[1] if fenced and answer.lstrip()[:1] not in '{["' else answer).strip()
        if self._model:
            return text, self._model.model_validate_json(text)
        from jsonschema.exceptions import best_match
        from referencing.exceptions import Unresolvable

        try:
            value = json.loads(text, parse_constant=int)  # int() refuses NaN, as JSON does
            error = best_match(self._validator.iter_errors(value))
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        except Unresolvable as missing:
            raise ConfigError(
                f"The schema refers to {missing.ref}. Write that out in it."
            ) from None
        if error:
            raise ValueError(f"{error.json_path}: {error.message}")
        return text, value
