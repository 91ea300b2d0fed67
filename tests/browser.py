"""Both widgets in a real JupyterLab and Chromium, for test_browser.py and time_widgets.py."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 240  # seconds, for any one step on a slow machine
CELL = """\
from s2hlib import Sketch2Human
from s2hlib.widgets import drawing_pad, explorer
model = Sketch2Human.load()
display(explorer(model), drawing_pad(model))"""
SERVER = {
    "ServerApp": {
        "ip": "127.0.0.1",
        "port": 0,
        "allow_root": True,
        "log_level": "ERROR",
        "jpserver_extensions": {"jupyter_lsp": False},
        "tornado_settings": {"page_config_data": {"buildCheck": False}},
    },
    "LabApp": {
        "open_browser": False,
        "expose_app_in_browser": True,
        "news_url": None,
        "extension_manager": "readonly",
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    },
}
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextmanager
def jupyter_lab(folder):
    """Serve a notebook from an empty folder, which also holds all settings. Gives its address."""
    token = secrets.token_hex()
    files = {"config/jupyter_server_config.json": SERVER}
    files |= {f"settings/@jupyterlab/{name}.jupyterlab-settings": v for name, v in SETTINGS.items()}
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(CELL)]
    files["widgets.ipynb"] = nbformat.v4.new_notebook(cells=cells, metadata=kernel)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    homes = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    environment = os.environ | {key: str(folder / name) for key, name in homes.items()}
    command = [sys.executable, "-m", "jupyterlab", "--config=config/jupyter_server_config.json"]
    server = subprocess.Popen(command, cwd=folder, env=environment | {"JUPYTER_TOKEN": token})
    try:
        yield f"http://127.0.0.1:{_port(server, folder)}/lab/tree/widgets.ipynb?token={token}"
    finally:
        server.terminate()  # it stops its kernel
        try:
            server.wait(60)
        except subprocess.TimeoutExpired:
            server.kill()


def _port(server, folder):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        for file in folder.glob("runtime/jpserver-*.json"):
            if (text := file.read_text()).endswith("}"):
                return json.loads(text)["port"]
        time.sleep(0.2)
    raise RuntimeError("JupyterLab did not start")


@contextmanager
def notebook(folder):
    """A page whose notebook has run, and shows both widgets with their first pictures."""
    with jupyter_lab(folder) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1300, "height": 1800}, has_touch=True)
        page.set_default_timeout(1000 * PATIENCE)
        expect.set_options(timeout=1000 * PATIENCE)
        page.goto(address)
        page.wait_for_function(
            """() => window.jupyterapp?.shell.currentWidget
                ?.sessionContext?.session?.kernel?.status === "idle" """,
            polling=200,
        )
        page.evaluate("async () => { await jupyterapp.commands.execute('notebook:run-all-cells') }")
        output = page.locator(".jp-OutputArea").first
        assert "Traceback" not in output.inner_text(), output.inner_text()
        settled(page)
        yield page
        browser.close()


def settled(page):
    """Wait until the pad shows the result of its latest change."""
    expect(page.locator(".s2h-pad")).to_have_attribute("aria-busy", "false")


def place(element, x, y):
    """Where a point of the pad's 1024×512 page lies in the window, on one of its panes."""
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    return box["x"] + x * box["width"] / 512, box["y"] + y * box["height"] / 1024


def stroke(page, *points):
    """Draw on the pad with the mouse."""
    first, *rest = (place(page.locator(".s2h-pad canvas"), *point) for point in points)
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point, steps=3)
    page.mouse.up()
