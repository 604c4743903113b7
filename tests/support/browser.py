"""The Chromium on PATH, driven by Playwright, with no way to the network."""

import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=["--disable-gpu", *offline])
        try:
            yield browser
        finally:
            browser.close()


def card_page(side, *, night=False):
    """A side of a card as Anki's reviewer wraps it, with a play button in the place of each sound."""
    button = (
        '<a class="replay-button"><svg viewBox="0 0 64 64">'
        '<circle cx="32" cy="32" r="29" fill="#fff" stroke="#414141"/>'
        '<path d="M48 32 23 47V17z" fill="#414141"/></svg></a>'
    )
    side = re.sub(r"\[anki:play:[qa]:\d+]", button, side)
    return f'<!doctype html><meta charset="utf-8"><body class="card{" nightMode" * night}">{side}'
