"""The example tasks that come with Gleaner."""

import shutil
from importlib import resources
from pathlib import Path

from gleaner.api.messages import python_errors
from gleaner.api.paths import AnyPath, check_new_folder
from gleaner.errors import InputError

EXAMPLES = ("daughter", "protein", "ancestors", "ascending", "workshop", "shop", "helpdesk", "islands", "abstracts")


@python_errors()
def copy_example(name: str, folder: AnyPath | None = None) -> Path:
    """Copy one of the example tasks to a new folder, and return the folder's path.

    Parameters
    ----------
    name : str
        "daughter" or "protein" (Prolog files), "ancestors" or "ascending" (recursive programs), "workshop" or "shop"
        (tables), "helpdesk" (a forecast), "islands" (a knowledge graph), or "abstracts" (annotated text).
    folder : path, optional
        A folder that is new or empty. By default it has the example's name.

    Examples
    --------
    >>> folder = gleaner.copy_example("workshop")
    >>> sorted(file.name for file in folder.iterdir())
    ['mentors.csv', 'people.csv', 'works_on.csv']
    """
    if name not in EXAMPLES:
        raise InputError(f"there is no example {name}. The examples are {', '.join(EXAMPLES)}.")
    destination = Path(folder or name)
    check_new_folder(destination)
    shutil.copytree(str(resources.files("gleaner.data") / name), destination, dirs_exist_ok=True)
    return destination
