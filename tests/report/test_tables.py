import io

import numpy as np
import pandas as pd
import pytest

from widebench.report.tables import cell_text, write_csv


@pytest.mark.parametrize("text", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =1", "\t=1"])
def test_a_formula_stays_text_in_a_cell_and_in_a_header(text):
    written = io.StringIO()
    write_csv(pd.DataFrame({text: [text]}), written)
    assert written.getvalue() == f"'{text}\n'{text}\n"


def test_negative_numbers_stay_numbers():
    written = io.StringIO()
    write_csv(pd.DataFrame({"label": ["-1"], "mcc": [-0.25]}), written)
    assert written.getvalue() == "label,mcc\n-1,-0.25\n"


def test_numbers_as_a_reader_sees_them():
    values = [0.12345, 12.345, 1234.5, 1e-14, 0.0, 7, np.nan]
    assert list(map(cell_text, values)) == ["0.123", "12.35", "1234", "1.0e-14", "0", "7", ""]
