"""YAML as people type it, within limits."""

import io
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from hepatomics.causes import Cause
from hepatomics.errors import InputError, blaming
from hepatomics.text import read_text

MAX_BYTES = 1_000_000
MAX_NESTING = 30
MAX_VALUES = 100_000

_TEXT = "tag:yaml.org,2002:str"
_MERGE = "tag:yaml.org,2002:merge"
# Read as numbers or dates, these would lose what was typed: 007, 1_2, 2024-01-31.
_IDENTIFIER = re.compile(r"0\d+|\d+(_\d+)+|\d{4}-\d\d?-\d\d?.*")


def read_yaml(path: Path) -> dict[str, Any]:
    with blaming(file=path):
        return parse_yaml(read_text(path, MAX_BYTES))


def parse_yaml(text: str) -> dict[str, Any]:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_NESTING
    try:
        # Text pasted from a page or a document comes with spaces that only look like spaces.
        root = yaml.compose(text.replace("\u00a0", " ").replace("\u3000", " "))
        if not isinstance(root, MappingNode):
            raise InputError("The file has no lines of the form 'key: value'.", "Give a YAML file.", Cause.INVALID_YAML)
        vet_nodes(root)
        data: dict[str, Any] = yaml.constructor.construct_document(root)
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
        raise _syntax_error(error, text) from None
    return data


def vet_nodes(root: Node) -> None:
    """Keep keys and identifiers as text, and count the values that aliases expand to."""
    pending = [(root, 1)]
    values = 0
    while pending:
        node, depth = pending.pop()
        values += 1
        if values > MAX_VALUES or depth > MAX_NESTING:
            raise InputError(
                f"With its aliases written out, the file passes {MAX_VALUES:,} values or {MAX_NESTING} levels.",
                "Use fewer aliases.",
                Cause.OVER_A_LIMIT,
            )
        if isinstance(node, ScalarNode):
            if _IDENTIFIER.fullmatch(node.value):
                node.tag = _TEXT
        elif isinstance(node, MappingNode):
            for key, value in node.value:
                if key.tag != _MERGE:
                    key.tag = _TEXT
                pending.append((value, depth + 1))
        else:
            pending += [(item, depth + 1) for item in node.value]


def _syntax_error(error: Exception, text: str) -> InputError:
    mark = getattr(error, "problem_mark", None)
    lines = text.splitlines()
    problem = " ".join(str(getattr(error, "problem", None) or error).split())[:200]
    line = lines[mark.line] if mark and mark.line < len(lines) else ""
    if type(error).__name__ == "MaxDepthExceededError":
        problem = f"it is nested more than {MAX_NESTING} levels deep"
        remedy = "Flatten it."
    elif "\t" in line:
        problem = "it has a tab"
        remedy = "Indent with spaces."
    elif "duplicate key" in problem:
        remedy = "Give each key once."
    else:
        remedy = "Check the indentation, and put 'single quotes' around text with any of : # * [ { \\"
    place = f"Line {mark.line + 1}" if mark else "The file"
    return InputError(f"{place} cannot be read as YAML: {problem}.", remedy, Cause.INVALID_YAML)


def format_yaml(data: Any) -> str:
    yaml = YAML(typ="safe", pure=True)
    stream = io.StringIO()
    yaml.default_flow_style = None
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 120
    yaml.dump(data, stream)
    return stream.getvalue()
