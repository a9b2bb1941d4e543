"""The report's page, in Chromium."""

import shutil
from pathlib import Path

import intaglio
import onnx
import pytest
from command import execute
from models import Builder, model_with_a_fragile_layer, samples_for, save_samples
from pictures import as_sample, made_up, model_sensitive_to_light
from playwright.sync_api import sync_playwright

FRAGILE = model_with_a_fragile_layer()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser):
    """Opens the report of a compile. The page must log no error and load nothing but itself."""
    page = browser.new_page()
    problems = []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url.endswith("/report.html") or problems.append(request.url))

    def open_report(model=None, samples=20, **options):
        if model is not None:
            intaglio.compile(model, samples_for(model, samples), report="report.html", **options)
        page.goto(Path("report.html").resolve().as_uri())
        return page

    yield open_report
    page.close()
    assert problems == []


def first_cells(page, section):
    return page.locator(f"#{section} tbody td:first-child").all_text_contents()


def test_a_miss_leads_to_the_guilty_layer(show):
    page = show(FRAGILE, precision="int8", target_db=23)
    assert page.inner_text("h1") == "The target of 23 dB is not met"
    assert "--set-precision fragile=int16" in page.inner_text("#verdict")
    assert "under the target" in page.inner_text("#outputs")
    assert first_cells(page, "layers")[0] == "fragile"
    assert page.locator("#network svg").first.is_visible()
    assert page.locator("#ranges .cards > *").count() == 5
    assert first_cells(page, "time")


def test_a_success_gives_the_reason_for_each_promotion(show):
    page = show(FRAGILE)
    assert page.inner_text("h1") == "The target of 23 dB is met"
    assert "promoted to meet the target" in page.inner_text("#tensors")


def test_a_met_target_shows_no_miss_in_other_light(show):
    model, samples = model_sensitive_to_light(), [as_sample(made_up(seed)) for seed in range(100)]
    (copies,) = intaglio.compile(model, samples, precision="int8", effort="none").report()["details"]
    target = int(copies["decibels"]) + 2
    intaglio.compile(model, samples, precision="int8", effort="none", target_db=target, report="report.html")
    page = show()
    assert page.inner_text("h1") == f"The target of {target} dB is met"
    assert "reaches the target less 3 dB" in page.inner_text("#outputs")
    assert f"target {target - 3} dB" in page.inner_text("#verdict")


def test_too_few_scenes_get_no_verdict(show):
    page = show(FRAGILE, samples=10)
    assert page.inner_text("h1") == "No verdict on the target of 23 dB"
    assert "only 10 scenes" in page.inner_text("#verdict")


def test_the_page_of_verify_leads_to_the_worst_sample(show):
    onnx.save(FRAGILE, "model.onnx")
    samples = samples_for(FRAGILE, 20)
    intaglio.compile(FRAGILE, samples, output="model.itg")
    save_samples("data", [*samples[:3], {"x": 50 * samples[3]["x"]}])
    execute("verify", "model.itg", "--against", "model.onnx", "--data", "data", "--report", "report.html")
    page = show()
    assert page.inner_text("h1") == "The file fails on 4 samples"
    assert first_cells(page, "samples")[0] == "03"
    assert "times its range" in page.inner_text("#samples")


def test_tables_filter_by_name(show):
    page = show(FRAGILE)
    page.fill("#layers input", "PAIR")
    assert first_cells(page, "layers") == ["pairs"]


def test_a_float_model_has_a_page_too(show):
    assert show(FRAGILE, precision="float").inner_text("h1") == "Compiled in float"


@pytest.mark.parametrize(
    "name", ["</script><b id=x>bold</b>", "<!--<script>", "{{data}} &amp; 层 " + "w" * 300]
)
def test_names_stay_text_and_fit_a_phone(name, show):
    b = Builder()
    page = show(b.model(**{name: b.conv(b.input("x", [1, 4, 6, 6]), 4, name=name)}))
    assert first_cells(page, "outputs") == first_cells(page, "layers") == [name]
    assert page.locator("#x").count() == 0
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.locator("main").bounding_box()["width"] <= 375
    assert page.locator("#verdict code").first.bounding_box()["width"] <= 375
