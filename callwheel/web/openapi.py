"""The OpenAPI document, made from the operations' own signatures."""

import inspect
import re
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from callwheel import shapes
from callwheel.operations import OPERATIONS, Operation
from callwheel.web.arguments import WITH_BODY

API = "/api/v1"
REFERENCE = "#/components/schemas/{model}"

REFUSALS = {
    "401": "There is no login.",
    "403": "Not for this user.",
    "404": "There is no such thing.",
    "409": "Things are no longer as you saw them.",
    "415": "The body is not JSON.",
    "422": "An argument will not do.",
    "503": "The store or the PBX is in trouble.",
}
ERROR = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}
REFUSED = {status: {"$ref": f"#/components/responses/{status}"} for status in REFUSALS}

Schema = dict[str, Any]


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _described(name: str, operation: Operation, definitions: Schema) -> Schema:
    arguments = operation.arguments.model_json_schema(ref_template=REFERENCE)
    answer = TypeAdapter(operation.answer).json_schema(ref_template=REFERENCE, mode="serialization")
    definitions |= arguments.pop("$defs", {}) | answer.pop("$defs", {})
    own, required = arguments["properties"], arguments.get("required", [])
    parameters = [
        {"name": key, "in": "path", "required": True, "schema": own.pop(key) | {"minLength": 1}}
        for key in re.findall(r"\{(\w+)\}", operation.path)
    ]
    summary, *rest = inspect.cleandoc(operation.run.__doc__ or "").split(". ", 1)
    table = {"text/csv": {"schema": {"type": "string"}}} if operation.columns else {}
    described: Schema = {
        "operationId": name,
        "summary": summary.removesuffix("."),
        "description": " ".join([*rest, f"Roles: {', '.join(operation.roles)}."]),
        "tags": [operation.path.split("/")[1]],
        "parameters": parameters,
        "responses": {"200": {"description": "Done.", "content": _json(answer) | table}, **REFUSED},
    }
    if operation.method in WITH_BODY:
        arguments["required"] = [key for key in required if key in own]
        return described | {"requestBody": {"required": bool(arguments["required"]), "content": _json(arguments)}}
    if operation.columns:
        own["format"] = {"enum": ["json", "csv"], "description": "A CSV has the rows of every page."}
    for key, schema in own.items():
        if choices := schema.pop("anyOf", None):  # A query leaves an argument out, and has no null.
            schema = choices[0] | {word: value for word, value in schema.items() if value is not None}
        parameters.append({"name": key, "in": "query", "required": key in required, "schema": schema})
    return described


@cache
def document() -> Schema:
    event = TypeAdapter(shapes.Event).json_schema(ref_template=REFERENCE)
    definitions: Schema = event.pop("$defs")
    paths: Schema = {}
    for name, operation in OPERATIONS.items():
        if operation.path:
            paths.setdefault(operation.path, {})[operation.method.lower()] = _described(name, operation, definitions)
    paths["/events"] = {
        "get": {
            "operationId": "events",
            "summary": "Live events, from after the one named by Last-Event-ID or `after`",
            "tags": ["events"],
            "parameters": [
                {"name": "after", "in": "query", "schema": {"type": "string"}},
                {"name": "board", "in": "query", "schema": {"type": "boolean"}},
            ],
            "responses": {
                "200": {"description": "A stream.", "content": {"text/event-stream": {"schema": event}}},
                **REFUSED,
            },
        }
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Callwheel", "version": version("callwheel")},
        "servers": [{"url": API}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": definitions,
            "responses": {status: {"description": why, "content": _json(ERROR)} for status, why in REFUSALS.items()},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
