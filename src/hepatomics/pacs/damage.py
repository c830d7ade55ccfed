"""Whose slice a damaged file was. A gap within a scan shows by itself, but a lost first or last slice does not."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from hepatomics.pacs.inventory import Inventory, SeriesFiles, UnreadFile


def trace_damage(inventory: Inventory) -> int:
    """Marks the series that lost files, or may have. Gives the number of damaged files that stay without an owner."""
    by_uid: dict[str, list[SeriesFiles]] = defaultdict(list)
    by_folder: dict[Hashable, list[SeriesFiles]] = defaultdict(list)
    for series in inventory.series.values():
        by_uid[series.uid].append(series)
        for folder in series.folders:
            by_folder[folder].append(series)
    found = Counter({uid: sum(series.count for series in parts) for uid, parts in by_uid.items()})
    owners = [series for uid in inventory.listed - found for series in by_uid.get(uid, ())]
    nameless: dict[Hashable, list[UnreadFile]] = defaultdict(list)
    for file in inventory.unread:
        # A segmentation names other series before its own.
        if file.series_uids and file.series_uids[-1] in by_uid and len(file.series_uids) == 1:
            owners += by_uid[file.series_uids[-1]]
        else:
            nameless[file.folder].append(file)
    for series in owners:
        series.has_lost_files = True
    return sum(_trace_by_folder(files, folder, by_folder[folder]) for folder, files in nameless.items())


def _trace_by_folder(files: list[UnreadFile], folder: Hashable, neighbours: list[SeriesFiles]) -> int:
    patterns = {pattern for series in neighbours for pattern in series.folders[folder]}
    files = [file for file in files if file.is_slice or file.pattern in patterns]
    suspects = [file for file in files if not file.series_uids]
    if not suspects:
        return len(files)
    gapped = [series for series in neighbours if 0 < _missing_instances(series) <= len(suspects)]
    if len(neighbours) == 1 and any(file.pattern in patterns for file in suspects):
        owners = neighbours
    elif sum(map(_missing_instances, gapped)) == len(suspects):
        owners = gapped
    else:
        for series in neighbours:
            series.may_have_lost_files = True
        return len(files)
    for series in owners:
        series.has_lost_files = True
    return len(files) - len(suspects)


def _missing_instances(series: SeriesFiles) -> int:
    """Scanners number a series' images from 1."""
    numbers = set(series.instances) - {0}
    return max(numbers, default=0) - len(numbers)
