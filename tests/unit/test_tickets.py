import polars as pl
import pytest

from suites.data.make_tickets import FOLDER, write_messy_export, write_tickets
from tests.measures import closest_pair, linear_accuracy


@pytest.fixture(scope="module")
def tickets():
    table = pl.read_csv(FOLDER / "tickets.csv")
    return table.select(text=pl.concat_str("subject", "body", separator="\n\n"), label="queue")


def test_the_committed_files_are_what_the_generator_writes(tmp_path):
    write_tickets(tmp_path / "tickets.csv")
    write_messy_export(tmp_path / "tickets.csv", tmp_path / "messy.csv")
    for name in ("tickets.csv", "messy.csv"):
        written, committed = tmp_path / name, FOLDER / name
        assert written.read_text("utf-8").splitlines() == committed.read_text("utf-8").splitlines()


def test_no_ticket_is_nearly_another(tickets):
    assert closest_pair(tickets["text"]) < 0.75


def test_queues_can_be_learned_but_not_perfectly(tickets):
    assert 0.8 < linear_accuracy(tickets.head(2_400), tickets.tail(600)) < 0.92
