"""Every example in the README and in docs/ runs, and shows what it really prints."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from bothways.cli import run

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n+)?^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ bothways (.*)\n((?:[^$].*\n)*)", re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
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
            for line, shown in COMMAND.findall(code):
                run_as_shown(line, shown, capsys)


def run_as_shown(line, shown, capsys):
    """A command exits with 0 unless its comment says otherwise, and prints the lines below it."""
    capsys.readouterr()
    stated = re.search(r"# exit status (\d)", line)
    assert run(shlex.split(line, comments=True)) == (int(stated[1]) if stated else 0), line
    printed = capsys.readouterr().out
    assert printed.strip(), line
    if shown.strip():
        wanted = f"...{' '.join(shown.split())}..."
        assert doctest.OutputChecker().check_output(
            wanted, " ".join(printed.split()), doctest.ELLIPSIS
        ), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([\w./-]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
