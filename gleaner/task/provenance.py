"""What a task remembers of the kind of data that it was read from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    """The ways in which data of different kinds is treated differently. Its reader sets them."""

    # All values are entities, even numbers. The target's known links may stand in bodies, and tests have new entities.
    is_graph: bool = False
    # People typed the values into the cells of tables, so two spellings may mean one value.
    has_cells: bool = False
    # Modes are declared in the task's main file, and not in a file beside the data.
    modes_in_main_file: bool = False
