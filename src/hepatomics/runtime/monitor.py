"""How a long job tells what it is doing."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from hepatomics.errors import Note
from hepatomics.wording import first_few

_EXAMPLES = 3
_SECONDS_BETWEEN_DRAWS = 0.1


class Monitor:
    """Shows nothing. The terminal and the app each have a subclass."""

    def advance(self, stage: str, done: int, total: int) -> None:
        pass

    def say(self, text: str) -> None:
        pass

    def say_notes(self, notes: Iterable[Note]) -> None:
        """One line for each cause, however many cases share it."""
        groups: dict[str, list[Note]] = defaultdict(list)
        for entry in notes:
            groups[entry.cause if entry.case else entry.text].append(entry)
        for first, *others in groups.values():
            cases = list(dict.fromkeys(str(entry.case) for entry in others if entry.case != first.case))
            self.say(f"Note: {first} Likewise {first_few(cases, _EXAMPLES)}." if cases else f"Note: {first}")


@contextmanager
def terminal() -> Iterator[Monitor]:
    """Progress bars with the time left, and notes, on standard error."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = (
        TextColumn("{task.description:<22}", markup=False),
        BarColumn(bar_width=30),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    # No thread draws: on Windows it would fail while a reader has silenced standard error.
    bars = Progress(*columns, console=console, redirect_stdout=False, auto_refresh=False, speed_estimate_period=600)
    tasks: dict[str, TaskID] = {}

    class Terminal(Monitor):
        _drawn = 0.0

        def advance(self, stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                bars.start()
                tasks[stage] = bars.add_task(stage, total=total)
            bars.update(tasks[stage], completed=done, total=total)
            if done in (0, total) or time.monotonic() - self._drawn > _SECONDS_BETWEEN_DRAWS:
                bars.refresh()
                self._drawn = time.monotonic()

        def say(self, text: str) -> None:
            console.print(text)

    try:
        yield Terminal()
    finally:
        if tasks:
            bars.stop()
