"""The page in headless Chromium."""

import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from iest_plugin.analysis.trends import write_trends
from tests.labelled_posts import generate_posts

MARKUP = '</script><img src=x.png onerror="document.title=1"><a href="x">&amp;</a>'
GROUP_MARKUP = '<a href="x"><b>x</b></a>'
FORMULA = "=1+1"


@pytest.fixture(scope="module")
def page_path(tmp_path_factory):
    posts = generate_posts([0.1] * 4 + [0.7] + [0.1] * 5, 100)
    posts["text"] += f" {MARKUP}"
    posts["brand"] = posts["brand"].map({"north": GROUP_MARKUP, "south": FORMULA})
    posts = posts[(posts["created_at"].dt.day != 11) | (posts.index % 20 == 0)]
    path = tmp_path_factory.mktemp("trends") / "trends.html"
    write_trends(posts, path, by="brand", title=MARKUP)
    return path


@pytest.fixture
def open_page(browser):
    """Open a page. By the end of the test, it must have logged and requested nothing."""
    page = browser.new_page(viewport={"width": 1240, "height": 1000})
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error.message))
    page.on("request", lambda request: requests.append(request.url))

    def open_path(path):
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_path
    assert messages == []
    assert [url for url in requests if not url.startswith("blob:")] == [page.url]
    assert page.locator("img, a[href=x], svg a").count() == 0
    page.close()


def click_mark(page, locator):
    """Plotly receives the pointer on a layer above the marks, and needs a hover first."""
    locator.hover(force=True)
    page.wait_for_selector(".has-hover")
    locator.click(force=True)


def download_file(page, section, file_format):
    with page.expect_download() as download:
        page.click(f"{section} [data-download={file_format}]")
    return download.value.path().read_bytes()


def test_markup_is_shown_as_text(open_page, page_path):
    page = open_page(page_path)
    assert page.title() == f"{MARKUP}: emotion trends"
    assert page.locator("#spike-1 q").first.inner_text().endswith(MARKUP)
    assert any(GROUP_MARKUP in tick for tick in page.locator("#by-0 .ytick").all_text_contents())
    click_mark(page, page.locator("#by-0 .bars .point").first)
    assert page.locator("#point q").first.inner_text().endswith(MARKUP)


def test_clicking_a_point_shows_its_posts(open_page, page_path):
    page = open_page(page_path)
    click_mark(page, page.locator("#time .scatterlayer .point").nth(4))
    assert page.inner_text("#point h2") == "Anger · 6 Mar 2026"
    assert ["hate" in text for text in page.locator("#point q").all_inner_texts()] == [True] * 5
    assert all(text.startswith("6 Mar") for text in page.locator("#point small").all_inner_texts())


def test_a_period_with_few_posts_is_hollow(open_page, page_path):
    markers = open_page(page_path).locator("#time .scatterlayer .point")
    fills = markers.evaluate_all("markers => markers.map(marker => marker.style.fill)")
    assert [fill == "rgb(255, 255, 255)" for fill in fills[:10]] == [False] * 9 + [True]


def test_the_csv_has_the_json_numbers_and_no_formula(open_page, page_path):
    page = open_page(page_path)
    rows = list(
        csv.DictReader(io.StringIO(download_file(page, "#by-0", "csv").decode("utf-8-sig")))
    )
    expected = json.loads(page_path.with_suffix(".json").read_text())["by_group"]
    assert {row["group"] for row in rows} == {GROUP_MARKUP, f"'{FORMULA}"}
    assert [float(row["share_low"]) for row in rows] == [row["share_low"] for row in expected]

    page.select_option("#time [name=group]", label=f"brand: {FORMULA}")
    page.select_option("#time [name=emotion]", label="Joy")
    table = pd.read_csv(io.BytesIO(download_file(page, "#time", "csv")))
    assert set(zip(table["group"], table["emotion"], strict=True)) == {(f"'{FORMULA}", "joy")}


@pytest.mark.parametrize("section", ["#time", "#by-0", "#overall"])
def test_a_chart_is_saved_as_svg_and_png(open_page, page_path, section):
    page = open_page(page_path)
    page.select_option(f"{section} [name=measure]", "intensity")
    svg = ElementTree.fromstring(download_file(page, section, "svg"))
    assert f"{MARKUP} · Mean intensity" in "".join(svg.itertext())
    assert download_file(page, section, "png").startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("columns", "row_count", "chart_count"),
    [
        ("text|brand|emotion|conf|p_", 100, 2),
        ("text|brand|created|intensity", 100, 3),
        ("text|brand|created|emotion$|conf|p_", 100, 3),
        (".", 1, 3),
    ],
    ids=["no_time", "intensity", "single_label", "one_row"],
)
def test_other_inputs_have_their_charts(open_page, tmp_path, columns, row_count, chart_count):
    posts = generate_posts([0.1, 0.9], 50).filter(regex=columns)[:row_count]
    write_trends(posts, tmp_path / "trends.html", by="brand")
    page = open_page(tmp_path / "trends.html")
    assert page.locator(".plot:has(.point)").count() == chart_count
    assert "not the model's errors" in page.inner_text("#method")


def test_the_page_is_under_5_mb_with_the_most_points_and_incompressible_posts(tmp_path):
    posts = generate_posts([0.3] * 1000, 12)
    rng = np.random.default_rng(0)
    characters = rng.integers(0x21, 0x7F, (len(posts), 400), np.uint8)
    posts["text"] = [row.tobytes().decode() for row in characters]
    posts["shop"] = rng.integers(250, size=len(posts))
    write_trends(
        posts, tmp_path / "trends.html", by=["brand", "shop"], interval="day", max_groups=200
    )
    assert (tmp_path / "trends.html").stat().st_size < 5e6
