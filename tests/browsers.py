"""Headless Chromium and Firefox, as the system has them, with their own use of the network switched off."""

import os
import shutil
import sys
from pathlib import Path

import pytest

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # nor names over HTTPS
    "toolkit.telemetry.enabled": False,
}


def program(*names):
    """Selenium would download a browser or a driver that it is not given."""
    folders = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for name in names:
        if found := shutil.which(name, path=folders):
            return found
    pytest.skip(f"there is no {names[0]}: run `make browsers`")


def chromium():
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = program("chromium"), True
    for flag in CHROMIUM_FLAGS:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # it does not start as root otherwise
    return webdriver.Chrome(options=options, service=webdriver.ChromeService(program("chromedriver")))


def firefox():
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program("firefox-esr", "firefox"), True
    options.add_argument("--headless")
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options=options, service=webdriver.FirefoxService(program("geckodriver")))


class Page:
    """The open page of a browser. Elements are named by CSS selectors."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, path, width=1280):
        self.driver.get(path.as_uri())
        self.resize(width)
        return self

    def resize(self, width, height=800):
        viewport = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)
        self.settle()

    def settle(self):
        """Wait until what is pending has been drawn."""
        self.driver.execute_async_script(
            "setTimeout(() => requestAnimationFrame(() => requestAnimationFrame(arguments[0])))"
        )

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def numbers(self, selector):
        return [float(text.replace(",", "")) for text in self.texts(selector)]

    def press(self, key, selector=None):
        """`key` is a name such as ARROW_DOWN. Without a selector, it goes to the element in focus."""
        from selenium.webdriver import Keys

        target = self.one(selector) if selector else self.driver.switch_to.active_element
        target.send_keys(getattr(Keys, key))
        self.settle()

    def fill(self, selector, value):
        """Set a control at once, as pasting does."""
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.run(script, self.one(selector), value)

    def unfold(self, selector="details"):
        self.run("document.querySelectorAll(arguments[0]).forEach((details) => (details.open = true))", selector)
        self.settle()
