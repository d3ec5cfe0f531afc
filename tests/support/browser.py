"""Headless Chromium, which reaches nothing but loopback."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

DESKTOP, PHONE = (1366, 860), (360, 740)

_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


class Browser(webdriver.Chrome):
    def __init__(self):
        program, driver = shutil.which("chromium"), shutil.which("chromedriver")
        if not (program and driver):
            pytest.skip("Chromium and its driver are not installed")
        options = webdriver.ChromeOptions()
        options.binary_location = program
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        for flag in (*_FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])):
            options.add_argument(flag)
        super().__init__(options, webdriver.ChromeService(driver))

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """In one step, since a live page may change between two."""
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return [" ".join(text.split()) for text in self.execute_script(script, selector)]

    def complaints(self):
        """Since the last call. They include errors of scripts and breaches of the policy."""
        return [entry["message"] for entry in self.get_log("browser")]
