"""What `widebench check-port` does for each adapter in whole_ports/. It replays cases, and needs no R."""

from pathlib import Path

import pytest

from widebench.parity.cases.statement import failures
from widebench.parity.cases.verdicts import has_passed
from widebench.parity.cases.workflow import examine

HERE = Path(__file__).with_name("whole_ports")
ADAPTERS = {
    "stats": "stats_in_scipy.py",
    "survival": "survival_in_lifelines.py",
    "vegan": "vegan_in_scikit_bio.py",
    "Rdimtools": "rdimtools_in_widebench.py",
    "e1071": "e1071_in_widebench.py",
}


@pytest.mark.parametrize("package", ADAPTERS)
def test_whole_port(package, whole_ports):
    standings = whole_ports[package] = examine(
        HERE / "r_cases" / package, str(HERE / ADAPTERS[package])
    ).standings
    assert dict(failures(standings)) == {}
    assert [reason for each in standings for reason in each.unused_reasons] == []
    assert has_passed(standings)
