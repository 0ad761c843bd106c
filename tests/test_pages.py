"""The HTML pages, as a real browser builds them."""

import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

from helpers import edited, require, step, write

MARKUP = "</pre></title><img src=x onerror=alert(1)><script>alert(2)</script>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        require(browser := shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
        flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
        flags += " --disable-component-update --disable-sync --dump-dom" + " --no-sandbox" * (
            os.geteuid() == 0
        )
        command = [browser, *flags.split(), f"--user-data-dir={path.parent / 'browser'}", path.as_uri()]
        self.tags, self.links, self.text = [], [], ""
        self.feed(subprocess.run(command, capture_output=True, text=True, check=True).stdout)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_report(cli):
    name = "<b>mine<img src=x>.py"
    write(cli.cwd / name, edited(step(f"print({MARKUP!r}, 'was printed')"), "w - lr", "w + lr"))
    cli("submit", name, "--all", "--html", "report.html", status=1)
    page = Page(cli.cwd / "report.html")
    assert not {"script", "img", "b"} & set(page.tags)
    assert page.links == []
    for text in (
        name,
        f"{MARKUP} was printed",
        f"print({MARKUP!r}",
        "Wrong answer",
        "subtract it",
        "sample-2",
        "--input",
        "v_hat",
        "usual settings",
    ):
        assert text in page.text
    assert page.text.index("Worked steps") < page.text.index("time, ms")


def test_a_report_under_a_secret_seed_shows_nothing_that_needs_it(own_cli):
    own_cli("generate", "adam_step", "--seed", 987654321)
    write(own_cli.cwd / "my.py", step("print('given', param)\nif t > 1: np.ones(200 << 17)"))
    assert "--case" in own_cli("submit", "my.py", "--html", "report.html", status=1).stdout
    assert not re.search(r"987654321|--case|given \[", (own_cli.cwd / "report.html").read_text())


def test_statement(cli):
    cli("show", "adam_steps", "--html")
    page = Page(cli.cwd / "adam_steps.html")
    assert {"math", "mfrac", "msqrt"} <= set(page.tags)
    assert [link[:26] for link in page.links] == ["data:image/svg+xml;base64,"]
    assert not re.search(r"\$|\\frac|<!--", page.text)


def test_a_report_never_overwrites_a_source_file(cli):
    write(cli.cwd / "my.py", step())
    cli("submit", "my.py", "--html", "my.py", status=2)
    assert (cli.cwd / "my.py").read_text() == step()
