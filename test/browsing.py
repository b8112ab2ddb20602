"""Using the review pages in Chromium as a person would, and reading PDFs back."""

import re
import threading
from contextlib import contextmanager

import pypdfium2
from playwright.sync_api import expect

from weld_records.pages.review_app import review_server

expect.set_options(timeout=60_000)
#: Longer than the page takes two presses for one.
A_MOMENT_MS = 750
PHONE = {"width": 390, "height": 844}
#: The height in pixels of the smallest text that is drawn, and of the narrowest picture; and the page's width.
MEASURE = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), sizes = [];
  while (walker.nextNode()) {
    const parent = walker.currentNode.parentElement;
    if (walker.currentNode.data.trim() && parent.getClientRects().length && parent.checkVisibility()) {
      sizes.push(parseFloat(getComputedStyle(parent).fontSize) * (parent.getScreenCTM?.().a ?? 1));
    }
  }
  const pictures = [...document.querySelectorAll("svg:has(image)")].map(each => each.getBoundingClientRect().width);
  return [Math.min(...sizes), Math.min(390, ...pictures), document.documentElement.scrollWidth];
}"""


@contextmanager
def served(out):
    with review_server(out, 0) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.shutdown()


@contextmanager
def opened(browser):
    """A page. A script's error in it, or in another tab of its window, fails the test."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(60_000)
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
        assert not errors


def press(page, *keys):
    """Press keys or type text, of which the last loads another page."""
    with page.expect_navigation():
        for key in keys:
            (page.keyboard.press if key in ("Enter", "Tab") else page.keyboard.type)(key)


def click(page, locator):
    with page.expect_navigation():
        locator.click()


def fill(page, **fields):
    """In the open dialog."""
    for name, text in fields.items():
        page.locator(f"dialog[open] [name={name}]").fill(text)


def drag(page, selector, start, stop):
    """Between two points, each as shares of the element's width and height."""
    page.locator(selector).first.evaluate("each => each.scrollIntoView({block: 'center'})")
    box = page.locator(selector).first.bounding_box()
    for (right, down), button in ((start, page.mouse.down), (stop, page.mouse.up)):
        page.mouse.move(box["x"] + right * box["width"], box["y"] + down * box["height"])
        button()


def pdf_pages(content):
    """The text of each page, with single spaces."""
    with pypdfium2.PdfDocument(content) as pdf:
        return [re.sub(r"\s+", " ", page.get_textpage().get_text_range().replace("\ufffe", "-")) for page in pdf]
