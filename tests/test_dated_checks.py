"""What `check`, `bottom` and `cover` say of a task whose examples have dates."""

import pytest
from support import write_files

pytestmark = pytest.mark.slow


@pytest.fixture
def task(tmp_path):
    """A later event tells each label. Half of the people have no town, and so an empty bottom clause."""
    people = range(60)
    events = "".join(f"e{n},p{n},2021-06-{n % 28 + 1:02},{'cancel' if n % 3 else 'login'}\n" for n in people)
    files = {
        "people.csv": "person_id,town\n" + "".join(f"p{n},{['york', '', 'hull', ''][n % 4]}\n" for n in people),
        "events.csv": "event_id,person_id,date,kind\n" + events,
        "notes.csv": "note_id,event_id,mood\n" + "".join(f"n{n},e{n // 2},m{n % 2}\n" for n in range(120)),
        "churn.csv": "person_id,day,label\n"
        + "".join(f"p{n},2021-03-{n % 28 + 1:02},{int(n % 3 > 0)}\n" for n in people),
    }
    return write_files(tmp_path / "task", files)


def test_check_says_what_dates_the_rows_and_names_no_hidden_giveaway(cli, task):
    shown = cli.run("check", task).stdout
    assert "The examples are dated by churn.day." in shown and "its rows are dated by date" in shown
    assert "its rows take their date from events" in shown and "No problems found." in shown
    assert "--ignore events.kind" in cli.run("check", task, "--time", "none").stdout


def test_a_dated_task_is_not_written_in_alephs_format(cli, task, tmp_path):
    assert "--time none" in cli.run("check", task, "--write", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_bottom_and_cover_say_that_they_know_no_dates(cli, task):
    assert "leave out the dated rows" in cli.run("bottom", task).stderr
    assert "kind/2 has facts from after" in cli.run("cover", task, "churn(A,B) :- kind(C,cancel)").stderr
    assert "after" not in cli.run("cover", task, "churn(A,B) :- town(A,york)").stderr
