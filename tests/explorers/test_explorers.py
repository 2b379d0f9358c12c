"""The explorers: at their sliders' ends, through their widgets, and in a real browser."""

import io
import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from bothways import explorers
from bothways.explorers.explorer import LiveFigure

NAMES = ["coin", "tanks", "pseudo_counts", "repeat", "maps", "normal"]
pytestmark = pytest.mark.filterwarnings("error")


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)))


@pytest.mark.parametrize("name", NAMES)
def test_every_slider_changes_the_picture_and_leaves_no_trace(name):
    explorer = getattr(explorers, name)()
    scene = LiveFigure(explorer, {})
    default = scene.frame({})
    for end in ("low", "high"):
        values = {key: getattr(slider, end) for key, slider in explorer.sliders.items()}
        assert scene.frame(values) != default
        for key, value in values.items():
            assert (scene.frame({key: value}) == default) == (
                value == explorer.sliders[key].default
            )
    assert scene.frame({}) == default


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("coin", "Beta(12, 6).   ML 0.875,  MAP 0.688,  Bayes 0.667"),
        ("tanks", "ML 60,  MAP 60,  Bayes 89,  95% sure of at most 161"),
        ("repeat", "Bias -0.200,  variance 0.320"),
    ],
)
def test_the_still_figure_has_the_courses_values(name, words):
    assert words in getattr(explorers, name)().figure().get_suptitle()


def test_a_widgets_slider_redraws_its_image():
    explorer = explorers.coin()
    row, image = explorer.widget().children
    row.children[0].value = 40
    assert np.array_equal(
        pixels(image.value), pixels(LiveFigure(explorer, {}).frame({"heads": 40}))
    )


@pytest.mark.parametrize("values", [{"heads": 101}, {"heads": 1.5}, {"head": 1}, {"a": "x"}])
def test_bad_values_are_named(values):
    with pytest.raises(ValueError, match=next(iter(values))):
        explorers.coin().figure(**values)


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook with the coin explorer, in a JupyterLab of its own."""
    import nbformat

    if not shutil.which("chromium") and os.environ.get("CI") != "true":
        pytest.skip("needs Chromium on PATH, as `chromium`")
    sources = "from bothways import explorers\nexplorers.coin()", "explorers.tanks().figure()"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "coin.ipynb")
    token, private = secrets.token_hex(), str(tmp_path / "jupyter")
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.expose_app_in_browser=True",
    ]
    environment = os.environ | dict.fromkeys(folders, private) | {"JUPYTER_TOKEN": token}
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            deadline = time.monotonic() + 90
            while not (
                files := [f for f in tmp_path.glob("*/jpserver-*.json") if f.stat().st_size]
            ):
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.1)
            port = json.loads(files[0].read_text())["port"]
            yield f"http://127.0.0.1:{port}/lab/tree/coin.ipynb?token={token}"
        finally:
            server.terminate()


@pytest.mark.filterwarnings("default")
def test_a_slider_moves_the_picture_in_a_browser(lab):
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or "chromium", args=["--disable-quic"]
        )
        page = browser.new_page(viewport={"width": 1400, "height": 1200})
        page.set_default_timeout(90_000)
        page.goto(lab)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " === 'idle'"
        )
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        image = page.locator("img.widget-image")
        before = image.get_attribute("src")
        page.locator(".noUi-handle").first.press("ArrowRight")
        expect(image).not_to_have_attribute("src", before, timeout=60_000)
        shown = image.evaluate(
            "async e => [...new Uint8Array(await (await fetch(e.src)).arrayBuffer())]"
        )
        expect(page.locator(".jp-RenderedImage img")).to_have_count(1)  # the still one, once
        browser.close()
    assert np.array_equal(
        pixels(bytes(shown)), pixels(LiveFigure(explorers.coin(), {}).frame({"heads": 8}))
    )
