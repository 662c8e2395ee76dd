"""Finding and reading the settings file, and saying exactly what is wrong with it."""

from __future__ import annotations

import difflib
import itertools
import os
import re
import typing
from collections.abc import Iterator, Sequence
from pathlib import Path

import platformdirs
import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from .faults import UsageFault
from .profiles import over_profile
from .settings import Settings

MAX_BYTES = 256_000
MOST_VALUES = 5000  # with each alias counted as all that it stands for
_BARE_NO_BREAK_SPACE = re.compile(rb"""^[^#"'\n]*\xc2\xa0""", re.MULTILINE)

Location = Sequence[str | int]


def find_settings(named: Path | None) -> Path | None:
    """`--config`, then EGG_CONFIG, then the user's configuration directory, where a file is optional."""
    if chosen := named or os.environ.get("EGG_CONFIG"):
        return Path(os.path.expanduser(chosen))  # noqa: PTH111 (pathlib raises for an unknown user)
    return usual_path() if usual_path().exists() else None


def usual_path() -> Path:
    return platformdirs.user_config_path("egg") / "config.yaml"


def load_settings(path: Path | None) -> Settings:
    return Settings() if path is None else settings_in(read(path), path)


def validated(values: object) -> Settings:
    return Settings.model_validate(over_profile(_without_blanks(values)))


def problem_in(error: ErrorDetails) -> str:
    if error["type"] == "literal_error" and str(error["input"]) in error["msg"].replace(",", "").split():
        return f"{error['msg']}, without quotes"
    return _PLAINER.get(error["type"], error["msg"].removeprefix("Value error, "))


def settings_in(content: bytes, path: Path) -> Settings:
    root, values = parse(content, path)
    try:
        return validated(values)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        location, key = error["loc"], ".".join(map(str, error["loc"]))[:100]
        place = f"{path}, line {_line_of(root, location)}"
        if error["type"] == "extra_forbidden":
            nearest = difflib.get_close_matches(
                str(location[-1])[:100].lower(), _names_beside(location), 1, 0
            )
            raise UsageFault(f"{place}: {key} is not a setting", f"the nearest is {nearest[0]}") from None
        problem = problem_in(error)
        raise UsageFault(f"{place}: {key or 'the file'}: {problem}", "correct it and try again") from None


_PLAINER = {"model_type": "should hold lines of `name: value`", "tuple_type": "should be a list"}


class _Loader(yaml.SafeLoader):
    """Refuses what YAML lets pass but a settings file never means."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(problem=f"{name} is set twice", problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)

    def construct_as_typed(self, node: yaml.ScalarNode) -> object:
        """YAML 1.1 reads 010 as 8, 3.10 as 3.1 and Norwegian's `no` as false. The setting's type decides."""
        text = self.construct_scalar(node)
        if re.fullmatch(r"true|false|\.inf|-?(0|[1-9]\d*)(\.(0|\d*[1-9]))?(e[+-]\d+)?", text, re.IGNORECASE):
            return yaml.SafeLoader.yaml_constructors[node.tag](self, node)
        return text


for _kind in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _Loader.construct_as_typed)


def _nodes(node: yaml.Node | None) -> Iterator[yaml.Node | None]:
    yield node
    if isinstance(node, yaml.CollectionNode):
        for inner in itertools.chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value:
            yield from _nodes(inner)


def read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageFault(f"Cannot read {path} ({error.strerror})", "check --config and EGG_CONFIG") from None
    if len(content) > MAX_BYTES:
        raise UsageFault(f"{path} is over {MAX_BYTES // 1000} kB", "check that it is a settings file")
    return content


def parse(content: bytes, path: Path) -> tuple[yaml.Node | None, object]:
    if pasted := _BARE_NO_BREAK_SPACE.search(content):
        line = content.count(b"\n", 0, pasted.start()) + 1
        raise UsageFault(f"{path}, line {line}: it has a no-break space", "type its spaces again")
    try:
        loader = _Loader(content)
        root = loader.get_single_node()
        if any(itertools.islice(_nodes(root), MOST_VALUES, None)):
            raise UsageFault(f"{path} has over {MOST_VALUES:,} values", "check that it is a settings file")
        return root, (root and loader.construct_document(root)) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageFault(f"{path}, line {line}: {error.problem}", "correct the YAML and try again") from None
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise UsageFault(f"{path} is not readable YAML", "save it as plain UTF-8 text") from None


def _without_blanks(values: object) -> object:
    """A section whose lines are all commented out reads as null, and means the defaults."""
    if isinstance(values, dict):
        return {k: v for k, v in values.items() if v is not None or k not in Settings.model_fields}
    return values


def _line_of(node: yaml.Node | None, location: Location) -> int:
    line = 0
    for step in location:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == step:
                    line, node = key.start_mark.line, value
                    break
    return line + 1


def _names_beside(location: Location) -> list[str]:
    section: type[BaseModel] = Settings
    for step in location[:-1]:
        if isinstance(step, str):
            kind: typing.Any = section.model_fields[step].annotation
            section = (typing.get_args(kind) or (kind,))[0]
    return list(section.model_fields)
