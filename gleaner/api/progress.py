"""Progress on standard error: a bar on a terminal, and an occasional line in a log or a notebook."""

import sys
import time
from collections.abc import Iterable
from typing import Self

lazy from rich import console, progress

from gleaner.api.runtime import Warn
from gleaner.support.stopping import Stop

_SECONDS_BETWEEN_BARS = 0.2  # often enough to look alive
_SECONDS_BETWEEN_LINES = 10  # seldom enough not to flood a log


class Progress:
    """Shows how far some work has come. Use it in a `with` block, at whose end the bar disappears."""

    def __init__(self, visible: bool) -> None:
        self._visible = visible
        self._on_terminal = visible and sys.stderr.isatty()
        self._last_shown = time.monotonic()
        self._bar: _Bar | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._remove_bar()

    def update(self, share: float, text: str) -> None:
        """Report the share of the work that is done. Updates that follow one another closely are dropped."""
        pause = _SECONDS_BETWEEN_BARS if self._on_terminal else _SECONDS_BETWEEN_LINES
        if not self._visible or time.monotonic() - self._last_shown < pause:
            return
        self._last_shown = time.monotonic()
        if self._on_terminal:
            self._bar = self._bar or _Bar()
            self._bar.draw(share, text)
        else:
            print(f"{share:4.0%}  {text}", file=sys.stderr)

    def print(self, line: str) -> None:
        """Print a line that stays."""
        if self._visible:
            self._remove_bar()
            print(line, file=sys.stderr)

    def making_room_for(self, warn: Warn) -> Warn:
        """The same way to warn, which first takes the bar off the screen. The next update draws it again."""

        def warn_without_bar(messages: Iterable[object]) -> None:
            self._remove_bar()
            warn(messages)

        return warn_without_bar

    def _remove_bar(self) -> None:
        bar, self._bar = self._bar, None
        if bar:
            bar.remove()


class _Bar:
    def __init__(self) -> None:
        self._display = progress.Progress(
            progress.BarColumn(bar_width=24),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=console.Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._display.add_task("", total=1)
        self._display.start()
        self._display.console.show_cursor()  # rich hides it, and a run that is killed could not bring it back

    def draw(self, share: float, text: str) -> None:
        self._display.update(self._task, completed=share, description=text, refresh=True)

    def remove(self) -> None:
        self._display.stop()


class SearchProgress:
    """Reports the clauses scored and the time left, while several models are learned one after another."""

    def __init__(self, progress: Progress, models: int, stop: Stop) -> None:
        self._progress = progress
        self._models = models
        self._stop = stop
        self._started = time.monotonic()
        self._models_done = 0
        self._scored_before = 0

    def __call__(self, scored: int, share: float) -> None:
        """Both figures are those of the model that is being learned."""
        all_scored = self._scored_before + scored
        done = (self._models_done + min(share, 1)) / self._models
        elapsed = max(time.monotonic() - self._started, 1e-6)
        seconds_left = min(elapsed * (1 - done) / max(done, 1e-4), self._stop.seconds_left)
        minutes, seconds = divmod(int(seconds_left), 60)
        rate = all_scored / elapsed
        left = f", {minutes}:{seconds:02} left" if done else ""  # a search that has no plan is at 0 throughout
        self._progress.update(done, f"{all_scored:,} clauses, {rate:,.0f} per second{left}")

    def finish_model(self, scored: int) -> None:
        self._models_done += 1
        self._scored_before += scored
