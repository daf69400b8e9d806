"""A task's settings: the defaults, as its files and then the user change them."""

from collections.abc import Sequence

from gleaner.errors import Diagnostic, InputError
from gleaner.formats.reading import Defaults
from gleaner.prepare.depths import depth_needed
from gleaner.prolog.replies import Setting
from gleaner.task.settings import INFINITE, MAX_CLAUSE_LENGTH, SETTING_NAMES, Settings
from gleaner.task.task import Task

# Where the modes were not written with Aleph's limit of 4 in mind. A chain of four links and a test fit in it.
_CLAUSE_LENGTH = 6


def default_settings(task: Task, defaults: Defaults) -> Settings:
    if not defaults.from_modes and not task.inferred:
        return Settings()
    least = defaults.least_depth_with_rules if task.background.rules else defaults.least_depth
    return Settings(i=max(least, depth_needed(task.head_modes, task.body_modes)), clauselength=_CLAUSE_LENGTH)


def resolve_settings(
    defaults: Settings, declared: Sequence[Setting], overrides: Sequence[tuple[str, str]]
) -> tuple[Settings, list[Diagnostic]]:
    settings = defaults
    diagnostics = []
    names = [setting.name for setting in declared] + [name for name, _ in overrides]
    for number, setting in enumerate(declared):
        name, value = setting.name, setting.value
        if name not in SETTING_NAMES:
            if name not in names[:number]:
                diagnostics.append(Diagnostic(setting.file, setting.line, f"the setting {name} is not used."))
            continue
        if name == "clauselength" and _is_too_long(value):
            message = f"clauselength is lowered to the limit, {MAX_CLAUSE_LENGTH}."
            diagnostics.append(Diagnostic(setting.file, setting.line, message))
            value = str(MAX_CLAUSE_LENGTH)
        try:
            settings = settings.with_value(name, value, f"{setting.file}:{setting.line}")
        except InputError:
            if name not in names[number + 1 :]:  # a bad value does no harm if a later one replaces it
                raise
    for name, value in overrides:
        settings = settings.with_value(name, value, "--set")
    return settings, diagnostics


def _is_too_long(length: str) -> bool:
    return length in INFINITE or (length.isdecimal() and int(length) > MAX_CLAUSE_LENGTH)
