"""What a task remembers of the kind of data that it was read from."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Traits:
    """The ways in which data of different kinds is treated differently. Its reader sets them."""

    # All values are entities, even numbers. The target's known links may stand in bodies, and tests have new entities.
    is_graph: bool = False
    # People typed the values into the cells of tables, so two spellings may mean one value.
    has_cells: bool = False
    # Modes are declared in the task's main file, and not in a file beside the data.
    modes_in_main_file: bool = False


@dataclass(frozen=True)
class Headers:
    """The names of the columns, if a task was read from tables."""

    tables: dict[str, list[str]] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)  # the target's

    def table_in_other_order(self, other: "Headers") -> str | None:
        """The first table whose columns the other headers have in a different order."""
        for table in sorted(self.tables.keys() & other.tables.keys()):
            ours, theirs = self.tables[table], other.tables[table]
            if [name for name in ours if name in theirs] != [name for name in theirs if name in ours]:
                return table
        return None
