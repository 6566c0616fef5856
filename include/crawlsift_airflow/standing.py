"""The form of a scheduled DAG, whose runs nobody fills in: a Variable holds their answers."""

import json
from collections.abc import Mapping
from typing import Any

from airflow.sdk import Param, Variable
from airflow.sdk.exceptions import ParamValidationError

from crawlsift.errors import CrawlsiftError
from crawlsift_airflow import forms

_BLANK: tuple[object, ...] = (None, "", [])


class StandingForm:
    def __init__(self, variable: str, example: str, fields: Mapping[str, Param]) -> None:
        self._variable, self._example, self._fields = variable, example, fields
        self.params = {key: _optional(field) for key, field in fields.items()}

    def answers(self) -> dict[str, Any]:
        """From the run's form, else from the Variable, else the defaults."""
        defaults = {key: field.value for key, field in self._fields.items()}
        layers = self._saved(), forms.filled_in(self.params)
        return defaults | {k: v for layer in layers for k, v in layer.items() if v not in _BLANK}

    def _saved(self) -> dict[str, Any]:
        source = f"The Variable {self._variable}"
        try:
            saved = {**json.loads(Variable.get(self._variable, "{}"))}
        except (ValueError, TypeError):
            raise CrawlsiftError(f"{source} must be a JSON object: {self._example}, say.") from None
        forms.refuse_unknown(saved, self.params, source)
        for key, value in saved.items():
            try:
                _optional(self._fields[key]).resolve(value)
            except ParamValidationError as error:
                raise CrawlsiftError(
                    f"{source} has a wrong {key}: {str(error).splitlines()[0]}"
                ) from None
        return saved


def _optional(field: Param) -> Param:
    """The UI sends every default as if it had been typed, which would override the Variable."""
    kinds = field.schema["type"]
    schema = {**field.schema, "type": ["null", kinds] if isinstance(kinds, str) else kinds}
    if "enum" in schema:
        schema["enum"] = [None, *schema["enum"]]
    return Param(None, field.description, **schema)
