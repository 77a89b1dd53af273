"""Takes docs/dashboard.png: `python -m tests.web.screenshot`."""

import base64
import shutil
import tempfile
import threading

from playwright.sync_api import sync_playwright

from taskwarden.config.settings import Settings
from taskwarden.core.events import Amend
from taskwarden.store import hosts
from taskwarden.warden import Warden
from taskwarden.web import server
from tests.web import scene
from tests.web.conftest import TOKEN, serve

NOW, HEIGHT = 1_799_943_600.0, 920
VIEWS = (("/", 900, "en", "light"), ("/tasks/orders", 390, "zh", "dark"))
FRAME = "margin: 12px 0 12px 12px; border-radius: 14px; outline: 1px solid #8886"


def shoot(browser, site, path, width, language, theme):
    size = {"width": width, "height": HEIGHT}
    page = browser.new_page(viewport=size, locale=language, color_scheme=theme, device_scale_factor=1.5)
    page.goto(f"{site}{path}?token={TOKEN}")
    data = base64.b64encode(page.screenshot()).decode()
    return f'<img width="{width}" style="{FRAME}" src="data:image/png;base64,{data}">'


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, server.listen("127.0.0.1", 0) as listener:
        warden = Warden(Settings({"HOME": home, "TASKWARDEN_AUTOSTART": "0"}), lambda: NOW)
        scene.stage(warden, NOW)
        scene.stage_spend(warden, NOW)
        warden.apply(Amend("cleanup", NOW, place={"host": "laptop"}))
        hosts.update(warden.db, warden.host, seen_at=NOW - 1)
        threading.Thread(target=serve(warden).run, args=([listener],), daemon=True).start()
        site = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            size = {"width": sum(view[1] + 12 for view in VIEWS) + 12, "height": HEIGHT + 24}
            sheet = browser.new_page(viewport=size, device_scale_factor=1.5)
            images = "".join(shoot(browser, site, *view) for view in VIEWS)
            sheet.set_content(f'<body style="margin: 0; display: flex">{images}')
            sheet.screenshot(path="docs/dashboard.png", omit_background=True)
