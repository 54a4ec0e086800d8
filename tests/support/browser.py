"""A real, headless Chromium, for the pages that jitlens writes."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from selenium import webdriver  # type: ignore[import-not-found]

from support.toolchain import Missing

QUIET = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1500,900"
)


@contextmanager
def chromium() -> Iterator[Any]:
    driver = shutil.which("chromedriver")
    if not driver:
        raise Missing("chromedriver")
    options = webdriver.ChromeOptions()
    for flag in QUIET.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(driver)
    with webdriver.Chrome(service=service, options=options) as browser:
        yield browser
