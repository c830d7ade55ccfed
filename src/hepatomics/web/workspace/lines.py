"""The line of a study file that a message is about."""

import re
from collections.abc import Iterator

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from hepatomics.errors import InputError
from hepatomics.study.yaml_file import parse_yaml


def line_of(message: str, text: str) -> int | None:
    """By the line, the keys or the value that the message names.

    >>> line_of("Under 'split': There is no key 'sed'.", "title: sed\\nsplit:\\n  train: a\\n  sed: 1")
    4
    """
    if stated := re.match(r"Line (\d+) ", message):
        return int(stated[1])
    try:
        parse_yaml(text)
    except InputError:
        return None
    node = YAML(typ="safe", pure=True).compose(text.replace("\u00a0", " ").replace("\u3000", " "))
    found = None
    if under := re.match(r"Under '(.*?)': ", message):
        message = message[under.end() :]
        for name in under[1].split(" > "):
            if name not in (entries := _entries(node)):
                break
            found, node = entries[name]
    for name in re.findall(r"(?<!\w)'(.+?)'(?!\w)", message)[:1]:
        if name in (entries := _entries(node)):
            found = entries[name][0]
        else:
            found = next((scalar for scalar in _scalars(node) if scalar.value == name), found)
    return found.start_mark.line + 1 if found else None


def _entries(node: Node) -> dict[str, tuple[Node, Node]]:
    """Each entry's start and its value, by its name in a message."""
    if isinstance(node, MappingNode):
        return {str(key.value): (key, value) for key, value in node.value}
    if isinstance(node, SequenceNode):
        return {f"item {number}": (item, item) for number, item in enumerate(node.value, 1)}
    return {}


def _scalars(node: Node) -> Iterator[Node]:
    if isinstance(node, ScalarNode):
        yield node
    for start, value in _entries(node).values():
        if start is not value:
            yield start
        yield from _scalars(value)
