"""report.html in headless Chromium: offline, on a phone, in the dark and in print."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import lemmata as lm
from lemmata.theorems import from_table
from tests.support.paths import ROOT

EXAMPLES = ROOT / "examples"
HOSTILE = '</pre></script><img src=x onerror="document.title = 1">' + "long" * 40
# Of the worst pair of a text's colour and the nearest background behind it.
CONTRAST = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((c) => (c / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const ratios = [...document.querySelectorAll("body :is(p, a, h2, code, dt, summary, math, text, .verdict)")].map(
    (node) => light(getComputedStyle(node)[node.tagName === "text" ? "fill" : "color"]) / light(behind(node)));
  return [Math.min(...ratios.map((r) => Math.max(r, 1 / r))), light(behind(document.body))];
}"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    function = from_table(
        {
            "id": "flat",
            "title": HOSTILE,
            "tags": ["step"],
            "then": "f(x) <= f(argmin(f))",
            "for": {"f": "smooth_convex(d, 1)", "x": "vector(d)"},
        }
    )
    claims = [*lm.load(EXAMPLES / "momentum.toml"), *lm.load(EXAMPLES / "matrix_order.toml"), function]
    folder = tmp_path_factory.mktemp("report")
    lm.write_report(lm.check_all([*claims, lm.catalog()["ratio-lower-printed"]], effort="quick"), folder)
    return folder / "report.html"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("it needs Chromium on the PATH")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=quiet) as started:
        yield started


@pytest.fixture
def visit(browser, report):
    """Opens the report with no network. It must ask for nothing, and nothing in it may raise or be blocked."""
    problems, contexts = [], []

    def page_with(**settings):
        contexts.append(browser.new_context(offline=True, **settings))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == report.as_uri() or problems.append(request.url))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(report.as_uri())
        return page

    yield page_with
    for context in contexts:
        context.close()
    assert problems == []


def shown(page):
    return page.locator("article:visible .about code").all_inner_texts()


def test_the_filter_takes_words_and_verdicts_and_a_link_lifts_it(visit):
    page = visit()
    assert (len(shown(page)), page.title()[:14], page.locator("img").count()) == (6, "lemmata report", 0)
    page.fill("[name=words]", "HEAVY ball")
    assert shown(page) == ["momentum-descends", "momentum-loses-energy"]
    page.select_option("[name=kind]", "violated")
    assert (shown(page), page.locator("tbody tr:visible").count()) == (["momentum-descends"], 1)
    assert page.locator("h2:visible").all_inner_texts() == ["Violated"]
    page.click("article:visible .forms a")
    assert len(shown(page)) == 6


def test_a_witness_is_copied_as_latex(visit):
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    witness = page.locator("article details", has_text="Witness as LaTeX").first
    witness.locator("summary").click()
    witness.locator("button").click()
    witness.get_by_text("Copied").wait_for()
    assert r"a = \frac{1}{10}" in page.evaluate("navigator.clipboard.readText()")


def test_it_is_whole_without_its_script(visit):
    page = visit(java_script_enabled=False)
    assert (len(shown(page)), page.locator("button:visible, input:visible").count()) == (6, 0)
    captions = " ".join(page.locator("figure:has(svg:visible) figcaption").all_inner_texts())
    assert all(part in captions for part in ("failure at k = 6", "function f", "from failing"))


@pytest.mark.parametrize(("width", "scheme"), [(340, "dark"), (1100, "light")])
def test_it_fits_the_screen_and_can_be_read(visit, width, scheme):
    page = visit(viewport={"width": width, "height": 800}, color_scheme=scheme)
    page.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    contrast, paper = page.evaluate(CONTRAST)
    assert (contrast > 4.5, paper < 0.2) == (True, scheme == "dark")
    printed, corrected = (page.locator(".forms > div").nth(i).bounding_box() for i in (0, 1))
    assert (printed["y"] == corrected["y"]) == (width > 700)


def test_print_is_on_white_with_no_controls(visit):
    page = visit(color_scheme="dark")
    page.emulate_media(media="print")
    contrast, paper = page.evaluate(CONTRAST)
    assert (contrast > 4.5, paper > 1) == (True, True)
    assert (len(shown(page)), page.locator("button:visible, input:visible").count()) == (6, 0)
