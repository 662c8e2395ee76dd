"""Edits to the text of a YAML file that leave its comments, order, quotes and indentation as they are."""

from __future__ import annotations

import difflib
import io
import re
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from .schema import Key

# An id that the list lacks adds a camera, and `("cameras", id): None` removes one.
Edits = Mapping[Key, Any]

_BOM = "\ufeff"
_NO_VALUE = re.compile(r"(---)?\s*(#|$)")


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
                    values["cameras"] = []
                if camera not in ids:
                    ids.append(camera)
                    values["cameras"].append({})
                values["cameras"][ids.index(camera)][name] = value
            case (*sections, name):
                section = values
                for step in sections:
                    if section.get(step) is None:
                        section[step] = {}
                    section = section[step]
                section[name] = value
    return ids


def edited(content: bytes, edits: Edits) -> str:
    """ruamel ties a comment line to the value above it, though it speaks of the one below. So that adding
    and removing values moves none, such lines are set aside and woven back in."""
    original = content.decode(yaml.SafeLoader(content).encoding).removeprefix(_BOM)
    values, above = [], [""]
    for line in io.StringIO(original, newline=None):
        if _NO_VALUE.match(line):
            above[-1] += line.rstrip("\n") + "\n"
        else:
            values.append(line.rstrip("\n") + "\n")
            above.append("")
    editor, output = _editor_for("".join(values)), io.StringIO()
    document = editor.load("".join(values)) or {}
    apply(document, {key: _spelt(value) for key, value in edits.items()})
    editor.dump(document, output)
    text = _woven(values, above, list(io.StringIO(output.getvalue())))
    return text.replace("\n", "\r\n" if "\r\n" in original else "\n")


def _woven(before: list[str], above: list[str], after: list[str]) -> str:
    """`above` holds what stood above each line of `before`, and lastly what ended the file."""
    sections = [number for number, line in enumerate(after) if line[0].isalpha()]
    new_sections = [*sections[sum(line[0].isalpha() for line in before) :], len(after)][0]
    text = ""
    changes = difflib.SequenceMatcher(None, before, after[:new_sections], autojunk=False).get_opcodes()
    for _, old, old_end, new, new_end in changes:
        text += "".join(map("".join, zip_longest(above[old:old_end], after[new:new_end], fillvalue="")))
    return text + above[-1] + "".join(after[new_sections:])


def _editor_for(text: str) -> YAML:
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 1 << 16
    root = yaml.compose(text)
    sections = [node for _, node in root.value] if isinstance(root, yaml.MappingNode) else []
    blocks = [node for node in sections if isinstance(node, yaml.CollectionNode) and not node.flow_style]
    indent = next((node.start_mark.column for node in blocks if isinstance(node, yaml.MappingNode)), 2)
    dash = next((node.start_mark.column for node in blocks if isinstance(node, yaml.SequenceNode)), 2)
    editor.indent(mapping=indent, sequence=dash + 2, offset=dash)
    return editor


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
