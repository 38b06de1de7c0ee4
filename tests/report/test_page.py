"""The page as headless Chromium shows it."""

from dataclasses import replace

import pytest

from ngstore.report.files import write_html
from ngstore.report.text import visible


@pytest.fixture
def show(browser, tmp_path):
    """Opens a subject's page. No page may ask for anything, complain, or have a broken figure."""
    page, faults, path = browser.new_page(offline=True), [], tmp_path / "page.html"
    page.on("request", lambda r: r.url.startswith(("data:", path.as_uri())) or faults.append(r.url))
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))

    def open_page(subject):
        page.goto(write_html(subject, path).as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    yield open_page
    page.close()
    assert faults == []


def column(page, table, number):
    return page.locator(f"#{table}-table td:nth-child({number})").all_text_contents()


def figures(page):
    return page.evaluate("[...document.images].map(image => image.alt)")


@pytest.mark.slow
def test_a_run_shows_its_figures_with_intervals_and_its_mistakes(show, report):
    page = show(report)
    assert page.title().startswith(f"Run {report.run.id}: first try")
    accuracy, micro_f1, macro_f1 = report.headlines
    assert micro_f1.value == accuracy.value
    for card, line in zip(page.locator(".headline").all_inner_texts(), [accuracy, macro_f1], strict=True):
        assert f"{line.value:.4f}\n95% interval {line.low:.4f} to {line.high:.4f}" in card
    assert figures(page) == [
        "F1 by document length",
        "F1 by length in words",
        "Reliability",
        "Accuracy against coverage",
    ]
    assert column(page, "mistakes", 5) == [mistake.excerpt for mistake in report.mistakes] != []
    assert sum(map(int, page.locator("#matrix td[data-column]").all_text_contents())) == 100


def test_folds_show_their_deviation_and_a_sweeps_run_has_no_confidence(show, topics, experiment):
    run = experiment.runs[0]
    page = show(topics.report(run.id))
    assert (
        f"2 folds {run.accuracy_mean:.4f} ± {run.accuracy_sd:.4f}"
        in page.locator(".headline").first.inner_text()
    )
    assert figures(page) == ["F1 by document length", "F1 by length in words"]
    assert "no confidences" in page.inner_text("#confidence")


@pytest.mark.slow
def test_headings_sort_numbers_by_size_and_work_from_the_keyboard(show, report_of):
    sizes = {"a": 20, "b": 1000, "c": 3}
    page = show(report_of([([name], [name]) for name, size in sizes.items() for _ in range(size)]))
    heading = page.locator("#categories-table th", has_text="documents")
    heading.click()
    assert column(page, "categories", 2) == ["3", "20", "1,000"]
    heading.locator("button").press("Enter")
    assert column(page, "categories", 1) == ["b", "a", "c"]
    assert heading.get_attribute("aria-sort") == "descending"
    page.locator("#categories-table th").first.click()
    assert column(page, "categories", 1) == ["a", "b", "c"]
    assert heading.get_attribute("aria-sort") is None


def test_hostile_labels_are_shown_and_run_nothing(show, hostile):
    name = "</title><script>window.ran = 1</script>"
    page = show(replace(hostile, run=replace(hostile.run, name=name, model=name, source="/private/a.csv")))
    assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 1, 2]
    labels = [visible(metrics.category) for metrics in hostile.categories]
    assert column(page, "categories", 1) == labels
    assert r"evil\u202egnp\x07" in labels
    assert page.locator("#matrix tbody th").evaluate_all("cells => cells.map(cell => cell.title)") == labels
    assert name in page.title()
    assert "/private" not in page.content()


def test_right_to_left_text_has_its_own_direction(show, hostile):
    page = show(hostile)
    directions = "elements => elements.map(element => getComputedStyle(element).direction)"
    assert set(page.locator("table").get_by_text("رياضة!").evaluate_all(directions)) == {"rtl"}
    assert set(page.locator("table").evaluate_all(directions)) == {"ltr"}


@pytest.mark.slow
def test_at_150_categories_a_far_cell_lines_up_with_names_that_stay_in_view(show, report_of):
    names = [f"intent_{number:03}" for number in range(150)]
    page = show(report_of([([name], [name]) for name in names] + [([names[7]], [names[140]])] * 2))
    assert page.locator("#matrix tbody tr").count() == 25
    assert page.locator("#whole-matrix tbody tr").count() == 150
    cell = page.locator("#whole-matrix tbody tr").nth(120).locator("td[data-column]").last
    cell.hover()
    name = page.locator("#whole-matrix tbody th").nth(120)
    heading = page.locator("#whole-matrix th.pointed")
    assert heading.text_content() in cell.get_attribute("title").split(" as ")[1]
    assert heading.bounding_box()["x"] == pytest.approx(cell.bounding_box()["x"], abs=1)
    frame = page.locator(".matrix").last.bounding_box()
    assert name.bounding_box()["x"] == pytest.approx(frame["x"], abs=1)
    assert heading.bounding_box()["y"] == pytest.approx(frame["y"], abs=1)


def test_several_labels_and_no_answer(show, report_of):
    page = show(report_of([(["a", "b"], ["a"]), (["a", "b"], ["c"]), (["c"], [])]))
    assert page.locator("#matrix thead bdi").all_text_contents() == ["a", "b", "c", "(no label)"]
    assert "With several labels" in page.inner_text("#confusion")
    assert column(page, "mistakes", 2) == ["a, b"]


def test_an_experiment_has_the_table_of_order_by_smoother(show, experiment):
    page = show(experiment)
    assert figures(page) == [
        f"{metric} by {name}" for name in ("order", "smoothing") for metric in ("accuracy", "macro-F1")
    ]
    table = page.locator(".pivot").first
    assert table.locator("th").all_text_contents() == ["order", "laplace", "kneser-ney", "1", "2", "3"]
    assert table.locator(".best").first.text_content() == f"{experiment.best.micro_f1:.4f}"
    assert "optimistic" not in page.inner_text("main")


def test_the_best_on_a_test_file_is_optimistic_and_fractions_give_a_learning_curve(show, topics, held_out):
    page = show(topics.sweep("naive-bayes", held_out, fractions=[0.5, 1, 0.25]))
    assert page.inner_text("#best mark") == "optimistic"
    assert figures(page) == ["Learning curve: micro-F1", "Learning curve: macro-F1"]
    page.locator("#runs-table th", has_text="fraction").click()
    assert column(page, "runs", 2) == ["0.25", "0.5", "1"]


def test_experiments_of_tune_of_one_point_and_cut_short(show, topics, experiment):
    tuned = replace(experiment, runs=[replace(run, point={"model": run.model}) for run in experiment.runs])
    assert figures(show(tuned)) == ["accuracy by model", "macro-F1 by model"]
    assert column(show(topics.sweep("weighted", folds=2)), "runs", 2) == ["weighted"]
    page = show(replace(experiment, runs=experiment.runs[:-1]))
    assert page.locator(".pivot").first.locator("td").all_text_contents().count("") == 1
