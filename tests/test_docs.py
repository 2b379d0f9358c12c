"""Every example in the README and in docs/ runs, and shows what it really prints."""

import doctest
import io
import re
import shlex
from pathlib import Path

import pytest

from bothways.cli import run

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n+)?^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "__main__"}
    for file, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            Path(file).parent.mkdir(exist_ok=True)
            Path(file).write_text(code, encoding="utf-8")
        elif language == "python" and ">>>" in code:
            test = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            runner = doctest.DocTestRunner(
                optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            )
            assert not runner.run(test, clear_globs=False).failed
            names = test.globs
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "console":
            for feed, line in re.findall(
                r"^\$ (?:echo (.*) \| )?bothways (.*)", code, re.MULTILINE
            ):
                monkeypatch.setattr(
                    "sys.stdin", io.TextIOWrapper(io.BytesIO(feed.strip("\"'").encode()))
                )
                assert run(shlex.split(line.split(" > ")[0], comments=True)) in (0, 1, 3), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([\w./-]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
