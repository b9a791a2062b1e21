"""A reader's few actions on a page, over Selenium."""

import base64
import io
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

NAME = "</script><script>document.title='ran'</script><img src=x> =1+1 Müller"
DESKTOP, TABLET, PHONE = (1280, 800), (768, 1024), (390, 720)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, file, address="", size=DESKTOP):
        self.driver.get("about:blank")
        self.resize(size)
        self.driver.get(file.as_uri() + address)
        self.until("footage")

    def resize(self, size):
        viewport = dict(zip(("width", "height"), size, strict=True))
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport=viewport
        )

    def run(self, expression):
        """Evaluates JavaScript among the page's own names."""
        return self.driver.execute_script("return window.eval(arguments[0])", expression)

    def until(self, expression):
        WebDriverWait(self.driver, 30, 0.02).until(lambda _: self.run(f"Boolean({expression})"), expression)

    def texts(self, selector):
        """Of the elements that are shown."""
        return self.run(
            f"all({selector!r}).filter(e => e.getClientRects().length).map(e => e.innerText.trim())"
        )

    def find(self, selector, index=0):
        index = self.run(f"all({selector!r}).flatMap((e, i) => e.getClientRects().length ? [i] : [])")[index]
        return self.driver.find_elements(By.CSS_SELECTOR, selector)[index]

    def click(self, selector, index=0):
        element = self.find(selector, index)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def choose(self, selector, value):
        Select(self.find(selector)).select_by_value(value)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def is_on_screen(self, selector):
        box = self.run(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")
        width, height = self.run("[innerWidth, innerHeight]")
        return 0 <= box["left"] < box["right"] <= width and 0 <= box["top"] < box["bottom"] <= height

    def box(self, selector):
        """An SVG element's left, top, width and height, in its own units."""
        return self.run(
            f"(b => [b.x, b.y, b.width, b.height])(document.querySelector({selector!r}).getBBox())"
        )

    def printed(self, picture_of):
        """The text on A4 paper, and the pixels of one sheet."""
        if not shutil.which("pdftotext"):
            pytest.skip("poppler-utils is not installed; .ci/install-browsers installs it")
        options = PrintOptions()
        options.set_page_size(PrintOptions.A4)
        pdf, sheet = base64.b64decode(self.driver.print_page(options)), str(picture_of)

        def convert(*command):
            return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout

        picture = Image.open(
            io.BytesIO(convert("pdftoppm", "-png", "-r", "90", "-f", sheet, "-l", sheet, "-"))
        )
        return " ".join(convert("pdftotext", "-raw", "-", "-").decode().split()), np.asarray(
            picture.convert("RGB")
        )
