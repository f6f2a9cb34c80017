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


def read(*command):
    return subprocess.run(command, capture_output=True, check=True).stdout.decode()


def test_a4_has_every_cell_under_its_header_at_7_points_or_more(page, tmp_path):
    file = tmp_path / "report.pdf"
    file.write_bytes(base64.b64decode(page.execute_cdp_cmd("Page.printToPDF", A4_INCHES)["data"]))
    text = read("pdftotext", "-layout", file, "-")
    words = set(re.findall(r"\w+", text))
    assert {"Alpha", "Omega", "Rightmost", "Tucked", *map(str, NUMBERS.to_numpy().ravel())} <= words
    assert text.count("\f") > 2
    for sheet in text.split("\f"):
        assert all(f"Heading{column}" in sheet for column in re.findall(r"\b1(\d\d)\d{3}\b", sheet))
    laid_out = read("pdftohtml", "-xml", "-stdout", "-i", "-zoom", "3", file)
    sizes = dict(re.findall(r'<fontspec id="(\d+)" size="(\d+)"', laid_out))
    assert min(int(sizes[font]) for font in re.findall(r'font="(\d+)">1\d{5}', laid_out)) / 3 >= 7
    assert page.execute_script("return document.querySelectorAll('details[open], .paper').length") == 0


def test_sentences_and_charts_are_whole_on_the_screen(page):
    hidden = "const box = document.querySelector(arguments[0]); return box.scrollWidth - box.clientWidth"
    for selector in ("html", "#table-prose .scroll", ".chart"):
        assert page.execute_script(hidden, selector) == 0
    page.find_element("css selector", ".chart img").click()
    assert page.execute_script(hidden, ".chart") > 0
    assert page.execute_script(hidden, "html") == 0


SHOWN = """return [...document.querySelectorAll('#table-numbers table')].map(table => ({
  right: table.getBoundingClientRect().right,
  rows: [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))}))"""


def test_a_phone_shows_every_number_whole_beside_the_first_column(page):
    page.find_element("css selector", "#table-numbers summary").click()
    page.execute_async_script("setTimeout(arguments[0], 0)")
    parts, width = page.execute_script(SHOWN), page.execute_script("return innerWidth")
    frames = [pd.DataFrame(part["rows"][1:], columns=part["rows"][0]).astype(int) for part in parts]
    assert pd.concat([frame.set_index("Heading00") for frame in frames], axis=1).reset_index().equals(NUMBERS)
    assert len(parts) == 1 if width > 640 else all(part["right"] <= width for part in parts)


def test_only_a_long_table_is_in_a_box_that_scrolls(page):
    assert page.execute_script(
        "return [...document.querySelectorAll('.tall')].map(e => e.closest('figure').id)"
    ) == ["table-numbers"]
