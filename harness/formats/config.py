"""YAML configuration: read within limits, checked by a pydantic model, with errors that name file, key and remedy."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from harness.formats.text import display_name, open_text
from harness.support import limits
from harness.support.errors import UserError
from harness.support.names import quoted, suggestion


class Config(BaseModel):
    """The base of all configuration models. A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def optional(default: Any, **constraints: Any) -> Any:
    """A field that is written out only if it is used, so that adding it changes no digest of an earlier file."""
    return Field(default, exclude_if=lambda value: value == default, **constraints)


Model = TypeVar("Model", bound=BaseModel)


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(None, None, f"the key {quoted(key.value)} appears twice", key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _check_size(text: str) -> None:
    """Walks the events, before anything is built, and counts an alias as a copy of what it names."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    nodes = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            sizes[event.anchor] = limits.YAML_NODES  # an alias inside its own anchor has no end
            opened.append((event.anchor, nodes))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = nodes - before
        if isinstance(event, yaml.NodeEvent):
            nodes += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > limits.YAML_DEPTH:
            raise ValueError(f"it is nested more than {limits.YAML_DEPTH} deep")
        if nodes > limits.YAML_NODES:
            raise ValueError(f"it has more than {limits.YAML_NODES} values, with aliases written out")


def _models(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models(argument)


def _keys_at(model: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    models = [model]
    for part in location:
        fields = [found.model_fields[part] for found in models if isinstance(part, str) and part in found.model_fields]
        models = [inner for field in fields for inner in _models(field.annotation)] or models
    return list(dict.fromkeys(field.alias or name for found in models for name, field in found.model_fields.items()))


def explain(model: type[BaseModel], error: ValidationError) -> str:
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")  # a typo explains the rest
    location, message = problem["loc"], problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        known = _keys_at(model, location[:-1])
        message = f"unknown key{suggestion(str(location[-1]), known)}; the keys here are {', '.join(known)}"
    elif problem["type"] in ("literal_error", "enum"):
        accepted = problem.get("ctx", {})["expected"]
        nearest = suggestion(str(problem["input"])[:100], accepted.split("'")[1::2])
        message = f"{quoted(problem['input'])} is not accepted{nearest}; choose {accepted}"
    elif isinstance(problem["input"], str) and ":\xa0" in problem["input"]:
        message += "; a colon is followed by a no-break space, where YAML needs a plain one"
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{quoted(part)[1:-1]}" for part in location)
    return f"{path.removeprefix('.')}: {message}" if path else message


def read_yaml(path: Path) -> object:
    name = display_name(path)
    with open_text(path) as file:
        text = file.read(limits.YAML_BYTES + 1)
    try:
        if len(text) > limits.YAML_BYTES:
            raise ValueError(f"it is longer than {limits.YAML_BYTES} characters")
        _check_size(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{name}{line}: not valid YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise UserError(f"{name}: not text in UTF-8 or UTF-16; save it as UTF-8") from None
    except (ValueError, KeyError, AttributeError) as error:  # the last two come from scalars with a wrong tag
        raise UserError(f"{name}: {str(error)[:200]}") from None


def validate(data: object, model: type[Model], source: str) -> Model:
    if not isinstance(data, dict):
        raise UserError(f"{source}: expected a mapping with the keys {', '.join(_keys_at(model, ()))}")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise UserError(f"{source}: {explain(model, error)}") from None


def load_config(path: Path, model: type[Model]) -> Model:
    return validate(read_yaml(path), model, display_name(path))
