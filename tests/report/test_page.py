import pandas as pd

from widebench.report.page import Page, Section, Table, write_page


def test_a_rerun_removes_its_own_leftovers_and_nothing_else(tmp_path):
    def write(command, *names):
        tables = [Table(name, pd.DataFrame({"a": [1]}), "") for name in names]
        info = {"command": command, "settings": {}, "versions": {}, "units_computed": 0, "units_reused": 0}
        write_page(Page("", [], [Section("", tables)]), tmp_path, info | {"seconds": 0, "jobs": 1})

    (tmp_path / "mine.csv").touch()
    write("compare", "other")
    write("swarm", "kept", "stale")
    write("swarm", "kept")
    left = {path.name for pattern in ("*.csv", "latex/*") for path in tmp_path.glob(pattern)}
    assert left == {"mine.csv", "other.csv", "other.tex", "kept.csv", "kept.tex"}
