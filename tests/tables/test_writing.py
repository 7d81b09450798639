import csv

import pytest

from sonopinion.tables.writing import write_csv


@pytest.fixture
def written(tmp_path):
    def write_and_read(header, row):
        write_csv(tmp_path / "out.csv", header, [row])
        with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    return write_and_read


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =A1", "\tA", "\uff1dA1"])
def test_text_that_would_run_is_made_inert(text, written):
    assert written([text], [text]) == [[f"'{text}"]] * 2


def test_everything_else_is_written_as_it_is(written):
    row = [-1.5, "-2", None, 'firm, "mobile"\nmass', "Zürich", "a=b"]
    assert written("abcdef", row)[1] == ["-1.5", "-2", "", *row[3:]]
