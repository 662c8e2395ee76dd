"""Edits to the text of a YAML file that leave its comments, order, quotes and indentation as they are."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import CommentMark
from ruamel.yaml.scalarstring import DoubleQuotedScalarString
from ruamel.yaml.tokens import CommentToken

from .schema import Key

# An id that the list lacks adds a camera, and `("cameras", id): None` removes one.
Edits = Mapping[Key, Any]

_BOM = "\ufeff"
_AFTER_VALUE = 2  # where ruamel keeps what follows a key's value, up to the next key


def apply(values: dict[str, Any], edits: Edits) -> list[str]:
    """In place. Returns each camera's id as the edits know it."""
    ids = [str(camera["id"]) for camera in values.get("cameras") or ()]
    for key, value in edits.items():
        match key:
            case ("cameras", camera):
                if camera in ids:
                    del values["cameras"][ids.index(camera)]
                    ids.remove(camera)
                if not ids:
                    values["cameras"] = None
            case ("cameras", camera, name):
                if not ids:
                    _put(values, "cameras", [])
                if camera not in ids:
                    ids.append(camera)
                    values["cameras"].append({})
                _put(values["cameras"][ids.index(camera)], name, value)
            case (*sections, name):
                section = values
                for step in sections:
                    if section.get(step) is None:
                        _put(section, step, {})
                    section = section[step]
                _put(section, name, value)
    return ids


def edited(content: bytes, edits: Edits) -> str:
    original = content.decode(yaml.SafeLoader(content).encoding)
    text = original.removeprefix(_BOM).replace("\r\n", "\n")
    for key in edits:
        if key[:-1] == ("cameras",):
            text = _without_camera(text, key[-1])
    editor = _editor_for(text)
    document = editor.load(text)
    output = io.StringIO()
    if document is None:  # comments alone, which ruamel has nothing to attach to
        document = CommentedMap()
        output.write(text.rstrip() + "\n" if text.strip() else "")
    apply(document, {key: _spelt(value) for key, value in edits.items()})
    editor.dump(document, output)
    return output.getvalue().replace("\n", "\r\n" if "\r\n" in original else "\n")


def _editor_for(text: str) -> YAML:
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 1 << 16
    editor.explicit_start = any(line.rstrip() == "---" for line in text.splitlines()) or None
    blocks = [node for _, node in _keys(yaml.compose(text)) if getattr(node, "flow_style", True) is not True]
    indent = next((node.start_mark.column for node in blocks if isinstance(node, yaml.MappingNode)), 2)
    dash = next((node.start_mark.column for node in blocks if isinstance(node, yaml.SequenceNode)), 2)
    editor.indent(mapping=indent, sequence=dash + 2, offset=dash)
    editor.representer.add_representer(
        type(None), lambda representer, _: representer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return editor


def _keys(node: yaml.Node | None) -> list[tuple[str, Any]]:
    return [(key.value, value) for key, value in node.value] if isinstance(node, yaml.MappingNode) else []


def _spelt(value: Any) -> Any:
    """ruamel writes YAML 1.2, and the file is read as 1.1, where a bare `no` or `22:00` is not text."""
    if isinstance(value, list):
        listed = CommentedSeq(value)
        listed.fa.set_flow_style()
        return listed
    if isinstance(value, str):
        tag = yaml.resolver.Resolver().resolve(yaml.ScalarNode, value, (True, False))
        return value if tag == "tag:yaml.org,2002:str" else DoubleQuotedScalarString(value)
    return value


def _put(section: dict[str, Any], name: str, value: Any) -> None:
    """A new key goes before the blank lines and comments that lead to the next section."""
    if isinstance(section, CommentedMap) and section and name not in section and not isinstance(value, dict):
        last = section.ca.items.get(next(reversed(section)))
        if last and (comment := last[_AFTER_VALUE]) and not isinstance(value, list):
            own, _, following = comment.value.partition("\n")
            comment.value = own + "\n"
            section.ca.items[name] = [None, None, CommentToken("\n" + following, CommentMark(0)), None]
            if not own:
                last[_AFTER_VALUE] = None
    section[name] = value


def _without_camera(text: str, camera: str) -> str:
    """Its lines go before ruamel reads them, since it would take the comments that follow along."""
    cameras = dict(_keys(yaml.compose(text))).get("cameras")
    if not isinstance(cameras, yaml.SequenceNode) or cameras.flow_style:
        return text
    lines = text.splitlines(keepends=True)
    for item in cameras.value:
        if dict(_keys(item))["id"].value == camera:
            end = item.end_mark
            stop = end.line + bool("".join(lines[end.line : end.line + 1])[: end.column].strip())
            own = slice(item.start_mark.line, stop)
            lines[own] = [line for line in lines[own] if line.lstrip()[:1] in ("#", "")]
    return "".join(lines)
