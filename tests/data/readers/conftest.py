import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame():
    """Ten samples by three genes, with ids and classes."""
    values = np.random.default_rng(0).normal(size=(10, 3)).round(4)
    table = pd.DataFrame(values, columns=["TP53", "ID1", "MYC"])
    table.insert(0, "sample", [f"S{i}" for i in range(10)])
    return table.assign(status=["tumour", "normal", "tumour", "tumour", "normal"] * 2)


@pytest.fixture
def genes(frame):
    """The same values with genes in rows."""
    return frame.set_index("sample").drop(columns="status").T.rename_axis("gene").rename_axis(columns=None)


@pytest.fixture
def write(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.fixture
def assert_same(frame):
    """Checks that a table holds exactly what `frame` does."""

    def check(table, ids=True):
        assert table.feature_names == ["TP53", "ID1", "MYC"]
        np.testing.assert_array_equal(table.X, frame[table.feature_names])
        assert table.labels.tolist() == frame["status"].tolist()
        assert not ids or table.sample_ids == frame["sample"].tolist()

    return check
