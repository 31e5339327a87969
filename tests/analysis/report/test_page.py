"""The page in headless Chromium."""

from types import SimpleNamespace

import pytest

MARKUP = '</script><script>document.title="ran"</script><img src=x.png>"><!--<script>'
LABEL = "</script><script>'\"<b>"


@pytest.fixture
def open_report(browser, write_page):
    """Open a report. The page must log nothing, request nothing and run no injected script."""
    page = browser.new_page(viewport={"width": 1200, "height": 1300})
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error.message))
    page.on("request", lambda request: requests.append(request.url))

    def open_page(*args, **options):
        page.goto(write_page(*args, **options).as_uri())
        return page

    yield open_page
    assert (messages, requests) == ([], [page.url])
    assert page.title() == "a/model.tar.gz on <i>.jsonl"
    assert page.locator("img, i").count() == 0
    page.close()


def find_markers(page):
    """Return a screen position with the colour of joy, and one with the colour of anger."""
    page.locator("#projection").scroll_into_view_if_needed()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.locator("#projection").evaluate(
        """canvas => {
          const {width, height} = canvas;
          const copy = new OffscreenCanvas(width, height).getContext("2d");
          copy.drawImage(canvas, 0, 0);
          const {data} = copy.getImageData(0, 0, width, height);
          const box = canvas.getBoundingClientRect(), found = {};
          for (let i = 0; i < data.length; i += 4) {
            if (data[i + 3] > 150 && data[i] > 200 && data[i + 2] < 80) {
              const position = [box.x + i / 4 % width, box.y + Math.floor(i / 4 / width)];
              found[data[i + 1] > 140 ? "joy" : "anger"] = position;
            }
          }
          return found;
        }"""
    )


def get_tooltip_text(page, position):
    page.mouse.move(*position)
    tooltip = page.locator("#tooltip")
    return tooltip.locator("p").text_content() if tooltip.is_visible() else None


def open_selection(page, key):
    """Return the text of each row in the row browser."""
    page.keyboard.press("Escape")
    page.locator(f"[data-selection={key}]").click()
    return page.locator("#row-browser tbody tr").all_inner_texts()


@pytest.fixture
def open_classifier_report(open_report, make_predictor, write_data):
    rows = [(f"yay {MARKUP}", "joy"), ("yay \ud83d", "anger")]
    rows += [(f"yay yay {MARKUP} {number}", LABEL) for number in range(6)]
    rows = [(*row, f"<i>{index}", MARKUP) for index, row in enumerate(rows)]
    data = write_data(rows, ("text", "label", "id", "<i>topic"))
    predictor = make_predictor({"anger": "grr", "joy": "yay", LABEL: "hm"})
    return lambda **options: open_report(predictor, data, **options)


def test_markup_in_texts_and_labels_is_displayed_as_text(open_classifier_report):
    page = open_classifier_report()
    error_text = page.locator("#errors .tweet").first.inner_text()
    assert MARKUP.replace(" ", "") in error_text.replace(" ", "")
    for section in ("#classes", "#confusion", "#view", "#errors"):
        assert LABEL in page.locator(section).inner_text()
    assert get_tooltip_text(page, find_markers(page)["joy"]) == f"yay {MARKUP}"


def test_confusion_cells_slices_and_comparisons_list_their_rows(
    open_classifier_report, make_predictor
):
    other = make_predictor({"anger": "\ufffd", "joy": "hm", LABEL: "grr"})
    page = open_classifier_report(by="<i>topic", against=other)
    assert MARKUP in page.locator("#by-0").inner_text()
    rows = open_selection(page, "confusion-2-1")
    assert len(rows) == 6 and all(part in rows[0] for part in ("<i>2", "line 3", MARKUP, LABEL))
    assert page.locator("#row-browser h2").inner_text() == f"Gold {LABEL}, predicted joy"
    assert len(open_selection(page, "errors")) == len(open_selection(page, "slice-0-0")) == 7
    [row] = open_selection(page, "worse")
    assert row.startswith("<i>1")
    page.get_by_role("button", name="Close").click()
    assert not page.locator("#row-browser").is_visible()


def test_the_coverage_plot_names_the_threshold(open_classifier_report):
    page = open_classifier_report()
    page.locator("#coverage circle").last.hover()
    assert page.locator("#tooltip p").text_content().startswith("--min-confidence")


def test_the_projection_rotates_and_shows_the_hovered_text(open_classifier_report):
    page = open_classifier_report()
    initial = find_markers(page)
    page.mouse.move(*initial["joy"])
    page.mouse.down()
    page.mouse.move(initial["joy"][0] + 40, initial["joy"][1] + 20, steps=2)
    page.mouse.up()
    rotated = find_markers(page)
    assert rotated["joy"] != initial["joy"]
    assert get_tooltip_text(page, rotated["anger"]) in ("yay \ud83d", "yay \ufffd")
    assert get_tooltip_text(page, rotated["joy"]) == f"yay {MARKUP}"
    assert get_tooltip_text(page, (5, 5)) is None
    page.keyboard.press("ArrowLeft")
    assert find_markers(page)["anger"] != rotated["anger"]


def test_the_controls_select_the_highlighted_points(open_classifier_report):
    page = open_classifier_report()
    page.get_by_label("anger").uncheck()
    assert set(find_markers(page)) == {"joy"}
    page.get_by_label("anger").check()
    page.get_by_label("Highlight").select_option("errors")
    assert set(find_markers(page)) == {"anger"}
    page.get_by_label("Colour").select_option("predicted")
    assert set(find_markers(page)) == {"joy"}


def test_a_multi_label_page_lists_every_label_of_a_row(open_report, make_predictor, write_data):
    rows = [(f"yay {MARKUP}", ["joy", LABEL]), ("grr", ["anger"]), ("yay", [])]
    predictor = make_predictor({"anger": "grr", "joy": "yay", LABEL: "hm"}, "multi_label")
    page = open_report(predictor, write_data(rows))
    assert "Jaccard accuracy\n0.500" in page.locator(".tiles").inner_text()
    assert set(find_markers(page)) == {"joy", "anger"}
    [row] = open_selection(page, "confusion-2-3")
    assert MARKUP in row and f"joy\n{LABEL}" in row


def test_an_intensity_page_shows_the_hovered_text(open_report, make_predictor, write_data):
    predictor = make_predictor({LABEL: "hm"}, "regression")
    predictor.model = SimpleNamespace(selected_features={LABEL: [MARKUP]})
    data = write_data([(f"hm {MARKUP}", 40), ("hm hm", -3)])
    page = open_report(predictor, data, against=make_predictor({"other": "m"}, "regression"))
    page.locator("#scatter circle").first.hover()
    assert page.locator("#tooltip p").text_content() == f"hm {MARKUP}"
    assert page.locator("#features li").inner_text() == MARKUP
    assert "40.000" in open_selection(page, "errors")[0]


def test_a_single_row_fits_a_phone_screen(open_report, make_predictor, write_data):
    page = open_report(make_predictor({"joy": "yay", "sad": "oh"}), write_data([("yay", "joy")]))
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert "no error" in page.locator("#errors").inner_text()
