"""A pydantic model as a schema that every server accepts, and a reply as an instance of it."""

import json
import re
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from pipeline.llm.errors import BadAnswer
from pipeline.text import storable

Shape = TypeVar("Shape", bound=BaseModel)

_LEFT_OUT = {"$defs", "default", "discriminator", "examples", "title"}
_FENCED = re.compile(r"^```(?:json)?\s*+(\{.*?)```\s*?$", re.DOTALL | re.MULTILINE | re.IGNORECASE)


def strict_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """Every field required, optional ones nullable, no others allowed, and no references."""
    schema = shape.model_json_schema()
    strict = _strict(schema, schema.get("$defs", {}))
    if strict.get("type") != "object":
        raise TypeError("A shape is an object with fields.")
    return strict


def parse(text: str, shape: type[Shape]) -> Shape:
    """Always validated, since servers skip keywords, or the whole schema, in silence."""
    fenced = _FENCED.search(text)
    try:
        data = _cleaned(json.loads(fenced[1] if fenced else text))
        try:
            return shape.model_validate(data)
        except ValidationError as error:
            _drop_unwanted_nulls(data, error)
            return shape.model_validate(data)
    except (ValueError, RecursionError):
        raise BadAnswer("The LLM's answer is not in the form that was asked for.") from None


def _strict(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    node = {key: value for key, value in schema.items() if key not in _LEFT_OUT}
    if reference := node.pop("$ref", None):
        others = dict(definitions)
        if (target := others.pop(reference.rpartition("/")[2], None)) is None:
            raise TypeError("A shape cannot contain itself.")
        return _strict(target | node, others)
    if choices := node.pop("anyOf", None) or node.pop("oneOf", None):
        node["anyOf"] = [_strict(choice, definitions) for choice in choices]
    if "items" in node:
        node["items"] = _strict(node["items"], definitions)
    if "prefixItems" in node:
        node["prefixItems"] = [_strict(item, definitions) for item in node["prefixItems"]]
    if "pattern" in node and not (node["pattern"].startswith("^") and node["pattern"].endswith("$")):
        del node["pattern"]  # llama.cpp refuses it; validation still applies it
    return _closed(node, definitions) if node.get("type") == "object" else node


def _closed(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "properties" not in node:
        raise TypeError("A shape cannot contain a dict. Use a list of models.")
    fields = {name: _strict(field, definitions) for name, field in node["properties"].items()}
    for name in fields.keys() - node.get("required", ()):
        if {"type": "null"} not in fields[name].get("anyOf", ()):
            fields[name] = {"anyOf": [fields[name], {"type": "null"}]}
    return node | {"properties": fields, "required": list(fields), "additionalProperties": False}


def _cleaned(data: Any) -> Any:
    """JSON escapes can spell what Postgres refuses."""
    if isinstance(data, dict):
        return {key: _cleaned(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_cleaned(item) for item in data]
    return storable(data) if isinstance(data, str) else data


def _drop_unwanted_nulls(data: Any, error: ValidationError) -> None:
    """In a strict schema, null is how a field is left to its default."""
    for problem in error.errors():
        holder = data
        for step in problem["loc"]:
            with suppress(LookupError, TypeError):  # a step may be the name of a union's member
                if isinstance(holder, dict) and holder[step] is None and problem["input"] is None:
                    del holder[step]
                    break
                holder = holder[step]
