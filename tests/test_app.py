"""The real app, through its API and through a real browser."""

import io
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect, sync_playwright

from uhddip import Restorer

from .support import FORMAT_ROWS, MANIFEST, ROOT, assert_as_manifest_says, load, picture, running_app, save

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with running_app(ROOT, tmp_path_factory.mktemp("cache")) as address:
        yield address


@pytest.fixture(scope="module")
def connect(address, tmp_path_factory):
    def connect():
        client = Client(
            address, verbose=False, download_files=tmp_path_factory.mktemp("downloads"), analytics_enabled=False
        )
        return lambda file, *more: Path(client.predict(handle_file(file), *more, api_name="/restore"))

    return connect


@pytest.fixture(scope="module")
def restore(connect):
    return connect()


@pytest.fixture
def page(address):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.route(lambda url: not url.startswith((address, "blob:", "data:")), lambda route: route.abort())
        page.goto(address)
        yield page
        browser.close()


@pytest.mark.parametrize("row", FORMAT_ROWS, ids=lambda row: row["file"])
def test_real_files_through_the_api(restore, row):
    if row["expected"].startswith("refused"):
        with pytest.raises(AppError, match=row["expected"].removeprefix("refused: ")):
            restore(MANIFEST.with_name(row["file"]), "snow")
    else:
        assert_as_manifest_says(row, restore(MANIFEST.with_name(row["file"]), "snow"))


def test_eight_clients_each_get_their_own_result(connect, tmp_path):
    tasks = ["snow", "rain", "haze", "lowlight"] * 2
    files = [save(picture(90, 120, seed), tmp_path / f"{seed}/photo.png") for seed in range(8)]
    files[3].write_bytes(files[3].read_bytes()[:300])
    with ThreadPoolExecutor(8) as clients:
        answers = [
            clients.submit(lambda *request: connect()(*request), *request) for request in zip(files, tasks, strict=True)
        ]
    assert str(answers[3].exception()) == "photo.png: the file is damaged or cut short"
    for number in (0, 1, 2, 4, 5, 6, 7):
        assert np.array_equal(
            load(answers[number].result()), Restorer.from_pretrained(tasks[number])(load(files[number]))
        )


def test_limits_and_unlisted_models(restore, checkpoint, tmp_path):
    with pytest.raises(AppError, match="over the limit of 64 megapixels"):
        restore(save(np.zeros((8001, 8000), bool), tmp_path / "large.png"), "snow")
    for model in (str(checkpoint), "turbo-rain"):
        with pytest.raises(AppError, match="is not"):
            restore(save(picture(), tmp_path / "a.png"), "snow", model)


def test_upload_restore_compare_and_download(page, tmp_path):
    photo = picture(600, 1000)
    (tmp_path / "broken.jpg").write_text("not a photo")
    page.locator("#photos input[type=file]").set_input_files(
        [save(photo, tmp_path / "garden.png"), tmp_path / "broken.jpg"]
    )
    expect(page.locator("#photos tr")).to_have_count(2)
    page.get_by_label("Rain", exact=True).check()
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.locator("#status textarea")).to_have_value(
        re.compile(r"garden.png: 1000 x 600, restored in .*\n.*broken.jpg: not a photo")
    )

    handle = page.locator("#compare .icon-wrap")
    handle.hover()
    before = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(before["x"] - 150, before["y"], steps=5)
    page.mouse.up()
    assert handle.bounding_box()["x"] < before["x"] - 100

    with page.expect_download() as download:
        page.locator("#downloads a[download]").click()
    assert download.value.suggested_filename == "garden-restored.png"
    assert np.array_equal(load(download.value.path()), Restorer.from_pretrained("rain")(photo))

    centre, spot = page.locator("#before img").get_attribute("src"), page.locator("#spot img")
    box = spot.bounding_box()
    spot.click(position={"x": box["width"] * 0.85, "y": box["height"] * 0.72})
    expect(page.locator("#before img")).not_to_have_attribute("src", centre)
    detail = page.request.get(page.locator("#before img").get_attribute("src")).body()
    assert np.array_equal(load(io.BytesIO(detail)), photo[-400:, -720:])


def test_an_example_is_one_click(page):
    page.locator("#examples button.thumbnail-item").nth(2).click()
    expect(page.locator("#status textarea")).to_have_value(re.compile(r"haze.jpg: 1344 x 896, restored"))
    expect(page.get_by_role("radio", name="Haze")).to_be_checked()
