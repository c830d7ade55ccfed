"""What the manual of 0.1.0 shows keeps working: its names, options, study keys and examples."""

import inspect
import pkgutil
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from ruamel.yaml import YAML
from support.commands import hepatomics

from hepatomics import cli
from hepatomics.study.loading import load_study
from hepatomics.study.schema import Study
from hepatomics.study.yaml_file import parse_yaml

ROOT = Path(__file__).parents[2]
SHOWN = YAML(typ="safe").load(Path(__file__).with_name("manual_names.yaml"))
EXAMPLES = YAML(typ="safe").load(Path(__file__).with_name("manual_examples.yaml"))


def study_keys(schema, definitions, path=()):
    """Each key that a JSON schema allows, and each fixed word that it may be set to, with the path to it."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for word in schema.get("enum", [schema.get("const")]):
        if isinstance(word, str):
            yield path[:-1], f"{path[-1]}={word}"
    for key, part in schema.get("properties", {}).items():
        yield path, key
        yield from study_keys(part, definitions, (*path, key))
    parts = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("patternProperties", {}).values()]
    parts += [schema[key] for key in ("items", "additionalProperties") if isinstance(schema.get(key), dict)]
    for part in parts:
        yield from study_keys(part, definitions, path)


@pytest.mark.parametrize("module", SHOWN["python"])
def test_python_names_take_the_arguments_that_were_shown(module):
    for call in SHOWN["python"][module]:
        name, _, arguments = call.removesuffix(")").partition("(")
        found = pkgutil.resolve_name(f"{module}:{name}")
        if not arguments:
            continue
        by_position, _, by_keyword = (re.findall(r"\w+", part) for part in arguments.partition("*"))
        signature = inspect.signature(found)
        signature.bind_partial(*by_position, **dict.fromkeys(by_keyword))
        for shown, parameter in zip(by_position, signature.parameters, strict=False):
            assert shown in ("_", parameter), call


@pytest.mark.parametrize("command", SHOWN["options"])
def test_commands_have_the_options_that_were_shown(command):
    parameters = typer.main.get_command(cli.app).commands[command].params
    assert set(SHOWN["options"][command]) <= {option for parameter in parameters for option in parameter.opts}


def test_a_study_has_the_keys_and_values_that_it_had():
    schema = Study.model_json_schema()
    today = {(".".join(path), key) for path, key in study_keys(schema, schema["$defs"])}
    assert [(part, key) for part, keys in SHOWN["study"].items() for key in keys if (part, key) not in today] == []


@pytest.mark.parametrize("name", SHOWN["classifiers"])
def test_a_study_takes_each_classifier(name):
    study = load_study({"models": {"radiomics": {"features": "*", "classifier": name}}})
    assert list(study.models["radiomics"].classifiers) == [name]


def test_the_examples_of_study_files_are_valid():
    for text in EXAMPLES["studies"]:
        load_study(parse_yaml(text))


def test_examples_that_have_left_the_manual_still_run(tmp_path, monkeypatch):
    """Those that it still has word for word are run from there."""
    pages = [page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md"))]
    left = [
        blocks
        for blocks in EXAMPLES["pages"].values()
        if not all(any(f"```{language}\n{code}```" in page for page in pages) for language, code in blocks)
    ]
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    for blocks in left:
        if not Path("demo").exists():
            hepatomics("demo", "-o", "demo")
        run_example(blocks)


def run_example(blocks):
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            hepatomics(*shlex.split(line, comments=True)[1:])
