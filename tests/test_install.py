"""The package as others get it: from a wheel, and from a git URL."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = {
    "bothways": "bothways",
    "closed_form": "bothways/closed_form",
    "comparisons": "bothways/comparisons",
    "models": "bothways/models",
}
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index", "--quiet")

# With -S, no .pth file is read, so the editable install of the checkout cannot be what is imported.
MAIN_JOB = """
import sys
from pathlib import Path
from bothways.cli import run

status = run(["compare", "--seed", "1", "--json"])
for name, module in list(sys.modules.items()):
    if name.split(".")[0] == "bothways":
        assert Path(module.__file__).is_relative_to(sys.argv[1]), module
sys.exit(status)
"""


def call(*command, **more):
    done = subprocess.run(command, capture_output=True, text=True, encoding="utf-8", **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pip(*arguments):
    call(sys.executable, "-m", "pip", *arguments, *OFFLINE)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the checkout without the symbolic links, as a clone on Windows has none."""
    copy = tmp_path_factory.mktemp("source")

    def skipped(folder, names):
        return [n for n in names if n == "__pycache__" or Path(folder, n).is_symlink()]

    for name in FOLDERS:
        shutil.copytree(ROOT / name, copy / name, ignore=skipped)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", shutil.copytree(source, folder / "source"), "--wheel-dir", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def git_url(source, tmp_path_factory):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    repository = shutil.copytree(source, tmp_path_factory.mktemp("git") / "bothways")
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        call("git", *identity, *command, cwd=repository)
    return f"git+{repository.as_uri()}"


def test_the_wheel_holds_every_source_file_and_nothing_else(source, wheel):
    expected = {
        f"{package}/{path.relative_to(source / folder).as_posix()}"
        for folder, package in FOLDERS.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    with ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_the_main_job_runs_beside_a_students_own_modules(origin, request, tmp_path):
    target, home = tmp_path / "installed", tmp_path / "home"
    pip("install", request.getfixturevalue(origin), "--target", target, "--no-compile")
    home.mkdir()
    for name in ("models", "closed_form", "comparisons"):
        (home / f"{name}.py").write_text("raise RuntimeError('the student\\'s own file')\n")
    libraries = [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(target), *libraries])}

    out = call(sys.executable, "-S", "-c", MAIN_JOB, target, cwd=home, env=environment)

    verdicts = {report["family"]: report["verdict"] for report in json.loads(out)}
    assert verdicts == dict.fromkeys(["coin", "die", "normal", "tank"], "agree")
    assert list(target.glob("*/bothways*")), "the program was not installed"
