"""Nothing of a report is lost on A4 or on a screen 375 pixels wide."""

import base64
import re
import subprocess

import pandas as pd
import pytest
from matplotlib.figure import Figure

from widebench.report.page import Chart, Page, Section, Table, write_page

pytestmark = pytest.mark.browser

A4_INCHES = {"paperWidth": 8.27, "paperHeight": 11.69}
NUMBERS = pd.DataFrame({f"Heading{j:02}": range(100_000 + 1000 * j, 100_150 + 1000 * j) for j in range(16)})
SENTENCE = "The evidence for this claim takes a sentence, which is far longer than a phone is wide, up to "
PROSE = pd.DataFrame(
    {"Claim": [SENTENCE + "Alpha"], "Verdict": ["Holds"], "Share": [0.25], "Evidence": [SENTENCE + "Omega"]}
)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    figure = Figure(figsize=(12, 3))
    figure.text(0.9, 0.5, "Rightmost")
    blocks = [
        Table("prose", PROSE, "Sentences."),
        Chart("wide", figure, "A wide chart."),
        Table("numbers", NUMBERS, "Numbers."),
        Table("folded", pd.DataFrame({"Name": ["Tucked"]}), "Folded.", folded=True),
    ]
    out, about = tmp_path_factory.mktemp("report"), {"command": "compare", "settings": {}, "versions": {}}
    write_page(Page("Title", ["Answer."], [Section("Section", blocks)]), out, about)
    return out / "report.html"


@pytest.fixture(params=[1366, 375])
def page(request, browser, report):
    screen = {"width": request.param, "height": 740, "deviceScaleFactor": 1, "mobile": request.param < 500}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get(report.as_uri())
    yield browser
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.mark.parametrize("may_turn", [True, False])
def test_a4_has_every_cell_and_the_header_on_every_page(page, may_turn):
    paper = A4_INCHES | {"preferCSSPageSize": may_turn}
    pdf = base64.b64decode(page.execute_cdp_cmd("Page.printToPDF", paper)["data"])
    text = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True).stdout.decode()
    words = set(re.findall(r"\w+", text))
    assert {"Alpha", "Omega", "Rightmost", "Tucked", *map(str, NUMBERS.to_numpy().ravel())} <= words
    with_rows = [sheet for sheet in text.split("\f") if re.search(r"\b100\d{3}\b", sheet)]
    assert len(with_rows) > 1
    assert all(header in sheet for sheet in with_rows for header in NUMBERS)
    assert page.execute_script("return document.querySelectorAll('details[open], .paper').length") == 0


def test_sentences_and_charts_are_whole_on_the_screen(page):
    hidden = "const box = document.querySelector(arguments[0]); return box.scrollWidth - box.clientWidth"
    for selector in ("html", "#table-prose .scroll", ".chart"):
        assert page.execute_script(hidden, selector) == 0
    page.find_element("css selector", ".chart img").click()
    assert page.execute_script(hidden, ".chart") > 0
    assert page.execute_script(hidden, "html") == 0
