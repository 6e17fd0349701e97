"""Write a page, and use it in a browser as a reader would."""

import base64
import re
import zlib

from tests.evaluator.pipeline.trains import vakra_eval
from tests.evaluator.report.made_up import save

# A new address is an event, so the page starts on it only after what is already queued.
_SETTLE = """async () => {
  do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  while (document.querySelector("#list").ariaBusy === "true");
}"""


def page_of(folder, outcomes, *options):
    path = folder / "new" / "report.html"
    ran = vakra_eval(save(folder / "results.json", outcomes), "--html", path, *options)
    assert ran.status == 0, ran.err
    return path


def details_in(path):
    """What the page holds of its episodes, as JSON text."""
    blocks = re.findall(r'<script type="text/plain">(.*)</script>', path.read_text("utf-8"))
    return "".join(zlib.decompress(base64.b64decode(block)).decode() for block in blocks)


class Reader:
    def __init__(self, page):
        self.page = page

    def settled(self):
        self.page.evaluate(_SETTLE)
        return self

    def click(self, name, role="link"):
        self.page.get_by_role(role, name=name).first.click()
        return self.settled()

    def press(self, name):
        return self.click(name, "button")

    def open(self, task):
        self.page.locator(".row", has=self.page.get_by_text(task, exact=True)).first.click()
        return self.settled()

    def choose(self, label, value):
        self.page.get_by_label(label).last.select_option(value)
        return self.settled()

    def search(self, words):
        self.page.get_by_label("Search").fill(words)
        return self.settled()

    def go(self, address):
        self.page.evaluate("(address) => { location.hash = address; }", address)
        return self.settled()

    def reload(self):
        self.page.reload()
        return self.settled()

    def back(self):
        self.page.go_back()
        return self.settled()

    def texts(self, selector):
        return self.page.locator(f"{selector}:visible").all_inner_texts()

    def text(self, selector):
        return "\n".join(self.texts(selector))

    @property
    def listed(self):
        return self.texts(".row .task")

    @property
    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")
