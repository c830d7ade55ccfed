"""Results side by side: their AUCs, and the settings in which they differ."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from hepatomics.analysis.results import Results
from hepatomics.errors import InputError
from hepatomics.report import words
from hepatomics.study.schema import Study

Key = tuple[str, ...]
_EMPTY = "none"
_ORDER = "(order)"


def auc_table(runs: Sequence[Results]) -> dict[tuple[str, str], list[str]]:
    """By set and model, each run's AUC. The training set flatters every model, and is left out."""
    rows: dict[tuple[str, str], list[str]] = {}
    for column, results in enumerate(runs):
        for name in words.unseen_sets(results):
            for model, found in words.scored_in(results, name).items():
                key = words.set_name(results, name), words.model_name(results, model)
                cells = rows.setdefault(key, [words.ABSENT] * len(runs))
                cells[column] = words.interval(found.auc, found.auc_ci)
    order = [set_name for set_name, _ in rows]
    return dict(sorted(rows.items(), key=lambda row: order.index(row[0][0])))


def differences(studies: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    """Each study is as its results store it."""
    studies = [_with_todays_keys(study) for study in studies]
    settings = [dict(_flattened(study)) for study in studies]
    keys = dict.fromkeys(key for study in settings for key in study)
    rows = {key: [study.get(key) for study in settings] for key in keys}
    rows = {key: values for key, values in rows.items() if len(set(values)) > 1}
    # Of a section that only some runs have, the keys that are empty add nothing.
    told = {_gaps(key, values) for key, values in rows.items() if not _is_empty(values)}
    rows = {key: values for key, values in rows.items() if not (_is_empty(values) and _gaps(key, values) in told)}
    rows |= dict(_reordered(studies))
    return {" › ".join(key): [value or words.ABSENT for value in values] for key, values in rows.items()}


def _with_todays_keys(study: Mapping[str, Any]) -> Mapping[str, Any]:
    """A key that an earlier release did not have is no difference while it has its default."""
    with suppress(InputError):
        return Study.parse(study).model_dump(mode="json")
    return study


def _is_empty(values: Sequence[str | None]) -> bool:
    return set(values) <= {None, _EMPTY}


def _gaps(key: Key, values: Sequence[str | None]) -> tuple[Key, tuple[bool, ...]]:
    return key[:-1], tuple(value is None for value in values)


def _flattened(value: Any, key: Key = ()) -> Iterator[tuple[Key, str]]:
    """
    >>> list(_flattened({"filters": [{"filter": "log", "sigma_mm": [1, 2]}], "normalise": None}))
    [(('filters', 'log'), 'yes'), (('filters', 'log', 'sigma_mm'), '1, 2')]
    """
    if key == ("features", "families") and value is None:
        yield key, "all"
    elif key[:1] == ("features",) and key[-1] == "families" and isinstance(value, Mapping):
        yield key, "; ".join(f"{name} ({_spoken(chosen)})" if chosen else name for name, chosen in value.items())
    elif value and isinstance(value, Mapping):
        for name, item in value.items():
            yield from _flattened(item, (*key, name))
    elif entries := _entries(value):
        for name, options in entries.items():
            yield (*key, name), "yes"
            yield from _flattened(options or None, (*key, name))
    elif value is not None:
        yield key, _spoken(value)


def _entries(value: Any) -> dict[str, Mapping[str, Any]]:
    """A list of steps or filters, each under a name of its own."""
    entries: dict[str, Mapping[str, Any]] = {}
    if isinstance(value, list) and all(isinstance(item, Mapping) for item in value):
        for position, item in enumerate(value, start=1):
            name = f"{position}. {item['step']}" if "step" in item else str(item.get("filter", position))
            name += item.get("tag") or ""
            options = {key: option for key, option in item.items() if key not in ("step", "filter")}
            entries[f"{name} ({position})" if name in entries else name] = options
    return entries


def _reordered(values: Sequence[Any], key: Key = ()) -> Iterator[tuple[Key, list[str | None]]]:
    """Order is a setting too: the first image, for one, gives the lesion's size."""
    sections = [value if isinstance(value, Mapping) else _entries(value) for value in values]
    shared = [name for name in sections[0] if all(name in section for section in sections)]
    if key and key[-1] != "families" and any([n for n in section if n in shared] != shared for section in sections):
        yield (*key, _ORDER), [_spoken(list(section)) for section in sections]
    for name in shared:
        yield from _reordered([section[name] for section in sections], (*key, name))


def _spoken(value: Any) -> str:
    """
    >>> _spoken([["a, b", "c"], [None, 2]]), _spoken([])
    ('‘a, b’, c; open, 2', 'none')
    """
    if value is None:
        return "open"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in ([], {}, ""):
        return _EMPTY
    if isinstance(value, list):
        items = [f"‘{item}’" if isinstance(item, str) and "," in item else _spoken(item) for item in value]
        return ("; " if isinstance(value[0], list) else ", ").join(items)
    return str(value)
