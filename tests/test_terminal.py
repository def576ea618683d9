import sys

import numpy as np
import pandas as pd

from pavement.cli.terminal import format_table, progress


def test_table_is_aligned_and_rounded():
    columns = {
        "road": ["道路", "b\x1b[2J\n\udcb0", None, "d", "e"],
        "value": np.array([2.3647409, 1.55e-05, 218056.5, np.nan, 2e6]),
    }
    assert format_table(columns).splitlines() == [
        "road        value",
        "道路       2.3647",
        "b?[2J ?  1.55e-05",
        "         218056.5",
        "d",
        "e         2000000",
    ]


def test_long_table_is_cut():
    lines = format_table(pd.DataFrame({"x": range(1003)}), max_rows=3).splitlines()
    assert lines[:4] == ["x", "0", "1", "2"]
    assert "1,000 more rows" in lines[4] and "-o" in lines[4]


def test_progress_draws_only_on_a_terminal(capsys, monkeypatch):
    progress("Training")(1, 2)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    report = progress("Training")
    for done in range(10_001):
        report(done, 10_000)
    *bars, erased, _ = capsys.readouterr().err.split("\r")
    assert len(bars) == 100 and bars[50].startswith("Training") and bars[50].endswith(" 50%")
    assert erased == " " * len(bars[-1])
