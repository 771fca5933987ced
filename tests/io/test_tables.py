import csv

import pandas as pd
import pytest

from contactlib.io.tables import write_csv


@pytest.mark.parametrize("frame", [False, True])
def test_text_stays_text_and_numbers_stay_numbers(tmp_path, frame):
    names = ["=1+1", "-2+3", "@SUM(A1)", " +A1", 'a,"b"\rc', "caf\udce9", "café"]
    rows = [[name, -1.5e-7, -3, None] for name in names]
    header = ["=name", "small", "whole", "absent"]
    write_csv(tmp_path / "t.csv", pd.DataFrame(rows, columns=header, dtype=object) if frame else [header, *rows])
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        written = list(csv.reader(file))
    expected = ["'=name", "'=1+1", "'-2+3", "'@SUM(A1)", "' +A1", 'a,"b"\nc', "caf\\udce9", "café"]
    assert [row[0] for row in written] == expected
    assert all(row[1:] == ["-1.5e-07", "-3", ""] for row in written[1:])


def test_an_index_is_written_on_request(tmp_path):
    table = pd.DataFrame({("a", "x"): [0.5], ("a", "y"): [-1.0]}, index=["row"])
    write_csv(tmp_path / "t.csv", table, index=True)
    assert (tmp_path / "t.csv").read_text() == table.to_csv(lineterminator="\n")
