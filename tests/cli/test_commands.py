"""The command line, run as a user runs it."""

import io
import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bothways as bw
from bothways.cli import run
from bothways.cli.output import exit_status
from bothways.comparisons.catalog import NAMES, find_family
from bothways.comparisons.plain import plain

XY = "x,y\n1,1\n2,2\n3,2\n5,7\n"
X, Y = [1, 2, 3, 5], [1, 2, 2, 7]


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command line with `text` both in f.csv and on standard input."""
    monkeypatch.chdir(tmp_path)

    def cli(line, text=""):
        Path("f.csv").write_text(text, encoding="utf-8")
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        status = run(shlex.split(line))
        return status, *capsys.readouterr()

    return cli


@pytest.fixture
def solved(cli):
    def solved(line, text=""):
        status, out, err = cli(f"solve {line} --json", text)
        assert status == 0, err
        return json.loads(out, parse_constant=pytest.fail)

    return solved


def process(*arguments, **more):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, encoding="utf-8", **more)


def test_the_course_values(solved, cli):
    coin = solved("coin HHTHHHHH --prior a=5,b=5 --at 7 --future 10")
    assert coin["posterior"] == {"a": 12, "b": 6}
    assert coin["predictive"]["bayes"] == pytest.approx([0.211247], abs=1e-6)
    status, out, err = cli("solve normal 2 7 3 5 1 0 --prior mu0=0,nu=5,alpha=1,beta=2.5")
    assert (status, err) == (0, "")
    assert "5.77686" in out


SAME_AS_PYTHON = [
    ("coin --successes 7 --trials 10", "", "coin", {"successes": 7, "trials": 10}),
    ("coin 0110", "", "coin", {"flips": "THHT"}),
    ("coin", "HHT\n", "coin", {"flips": "HHT"}),
    ("coin f.csv", "H\nT\nT\n", "coin", {"flips": "HTT"}),
    ("coin f.csv", "won\nyes\nno\n", "coin", {"flips": "HT"}),
    ("coin f.csv", "successes,trials\n7,10\n", "coin", {"successes": 7, "trials": 10}),
    ("normal -3 -1e-3 -.5 −2", "", "normal", {"x": [-3, -1e-3, -0.5, -2]}),
    ("normal 2,5 3,5 --decimal ,", "", "normal", {"x": [2.5, 3.5]}),
    ("normal --data n=6,mean=-3,sd=2.6", "", "normal", {"n": 6, "mean": -3, "sd": 2.6}),
    ("normal --n 6 --mean -3 --sd=2.6", "", "normal", {"n": 6, "mean": -3, "sd": 2.6}),
    ("normal -", "1 2 6", "normal", {"x": [1, 2, 6]}),
    ("normal", "1\n2\n6\n", "normal", {"x": [1, 2, 6]}),
    ("normal f.csv", "My class's heights\ncm\n1,5\n2\n", "normal", {"x": [1.5, 2]}),
    ("normal f.csv", "2024 survey\n\ncm\n1\n2\n", "normal", {"x": [1, 2]}),
    ("normal f.csv", ",cm\n0,1\n1,6\n", "normal", {"x": [1, 6]}),
    ("normal f.csv", "day,cm\n2024-01-02,1\n2024-01-03,6\n", "normal", {"x": [1, 6]}),
    ("normal f.csv --column 2", "1,2\n3,5\n", "normal", {"x": [2, 5]}),
    ("normal f.csv --flat", "1 2 3\n4 5\n6", "normal", {"x": [1, 2, 3, 4, 5, 6]}),
    ("normal-mean --var 4 1 2", "", "normal-mean", {"x": [1, 2], "var": 4}),
    ("normal-mean --var 4", "1\n2\n", "normal-mean", {"x": [1, 2], "var": 4}),
    ("tank --no-replacement 9 40", "", "tank", {"serials": [9, 40], "replacement": False}),
    ("tank --replacement false 9 40", "", "tank", {"serials": [9, 40], "replacement": False}),
    ("tank --replacement 9 40", "", "tank", {"serials": [9, 40]}),
    ("die --counts 5,12,0", "", "die", {"counts": [5, 12, 0]}),
    ("die 5 12 0 --counts", "", "die", {"counts": [5, 12, 0]}),
    ("die --rolls 5 12 5 --faces 12", "", "die", {"rolls": [5, 12, 5], "faces": 12}),
    ("die --counts red=3,blue=2", "", "die", {"counts": {"red": 3, "blue": 2}}),
    ("die 1 3 3 --faces 6", "", "die", {"rolls": [1, 3, 3], "faces": 6}),
    ("die f.csv", "Count\n5\n12\n0\n", "die", {"counts": [5, 12, 0]}),
    ("die f.csv", "face,count\n2,5\n1,12\n", "die", {"counts": {2: 5, 1: 12}}),
    ("die f.csv", "red,blue\n3,2\n", "die", {"counts": {"red": 3, "blue": 2}}),
    ("die f.csv --counts k", "pet,k\ncat,3\ndog,2\n", "die", {"counts": {"cat": 3, "dog": 2}}),
    ("die f.csv", "trial,roll\n1,5\n2,2\n", "die", {"rolls": [5, 2]}),
    ("die f.csv", "red\nblue\nred\n", "die", {"rolls": ["red", "blue", "red"]}),
    ("die f.csv --header 0", "cat\ndog\n", "die", {"rolls": ["cat", "dog"]}),
    ("poisson 3 4 --exposure 1 2", "", "poisson", {"counts": [3, 4], "exposure": [1, 2]}),
    ("poisson f.csv --exposure x", XY, "poisson", {"counts": Y, "exposure": X}),
    ("poisson f.csv", "k,exposure\n3,1\n4,2\n", "poisson", {"counts": [3, 4], "exposure": [1, 2]}),
    (
        "exponential -",
        "t,censored\n3,no\n4,Yes\n",
        "exponential",
        {"x": [3, 4], "censored": [0, 1]},
    ),
    ("exponential -", "t,censored\n3,0\n4,0\n", "exponential", {"x": [3, 4], "censored": [0, 0]}),
    ("mvnormal f.csv", XY, "mvnormal", {"x": np.c_[X, Y], "names": ["x", "y"]}),
    ("mvnormal f.csv --column y,x", XY, "mvnormal", {"x": np.c_[Y, X], "names": ["y", "x"]}),
    ("mvnormal 1,1 2,2 3,2 5,7", "", "mvnormal", {"x": np.c_[X, Y]}),
    (
        "regression f.csv --response x",
        XY,
        "regression",
        {"X": np.c_[np.ones(4), Y], "y": X, "names": ["intercept", "y"]},
    ),
    ("regression f.csv --no-intercept", XY, "regression", {"X": np.c_[X], "y": Y, "names": ["x"]}),
]


@pytest.mark.parametrize(("line", "text", "family", "data"), SAME_AS_PYTHON)
def test_the_same_answer_as_from_python(solved, line, text, family, data):
    problem = bw.Problem.from_dict({"family": family, "data": data})
    result = solved(line, text)
    assert bool(result.pop("read", None)) == bool(text)
    assert result == bw.solve(problem).to_dict()


@pytest.mark.parametrize("name", NAMES)
def test_every_key_of_every_family_can_be_typed(solved, name):
    form, rng = find_family(name).closed_form, np.random.default_rng(1)
    prior = form.random_prior(rng, 1.0)
    drawn = prior.sample(1, rng)
    parameters = [each[0] for each in (drawn if isinstance(drawn, tuple) else (drawn,))]
    data, prior = plain(form.simulate(rng, 12, *parameters)), plain(prior)
    typed = [f"--{key} '{json.dumps(value)}'" for key, value in data.items()]
    typed += [f"--prior '{key}={json.dumps(value)}'" for key, value in prior.items()]
    expected = bw.Problem.from_dict({"family": name, "prior": prior, "data": data})
    assert solved(f"{name} {' '.join(typed)}")["posterior"] == plain(expected.posterior)


@pytest.mark.parametrize(
    ("line", "at"),
    [
        ("normal 2 7 3 --at -1,−2 --at -.5", [-1, -2, -0.5]),
        ("normal 2 7 3 --at 1 -2", [1, -2]),
        ("die red green --at red", ["red"]),
        ("die --counts 5,12,2 --future 3 --at 1,1,1 --at 3,0,0", [[1, 1, 1], [3, 0, 0]]),
        ("mvnormal 1,1 2,2 3,2 5,7 --at 1,2", [[1, 2]]),
    ],
)
def test_at(solved, line, at):
    assert solved(line)["predictive"]["at"] == at


def test_the_future_of_a_regression_needs_no_one_for_the_intercept(solved):
    assert solved("regression f.csv --future 4", XY)["predictive"]["future"] == [1, 4]


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        ("norml 1 2", "", "Did you mean 'normal'"),
        ("normal 1 2 --prior mu=0,nu=1,alpha=1,beta=1", "", "Did you mean 'mu0'"),
        ("normal 1 2 --prio a=1", "", "Did you mean '--prior'"),
        ("coin HHT --prior a=-1,b=2", "", "a = -1 must be positive"),
        ("coin HHT --prior a=inf,b=2", "", "a = inf must be finite"),
        ("coin HHT --prior a=1,5,b=2", "", "write 2,5 as 2.5"),
        ("coin --successes 12 --trials 10", "", "more than the number of trials"),
        ("normal 1 nan 3", "", "row 2"),
        ("normal 1 2 abc", "", "(row 3) = 'abc'"),
        ("normal 1", "", "at least 2"),
        ("normal 2,5", "", "--decimal"),
        ("normal 1 2 --column cm", "", "--column does not apply"),
        ("normal", "", "needs data"),
        ("normal f.csv", "", "f.csv is empty"),
        ("die gone.csv", "", "gone.csv: no such file"),
        ("normal f.csv 3", "1\n2\n", "not both"),
        ("f.csv", "1\n2\n", "name the family first"),
        ("normal f.csv", "cm\nabc\n1\n2\n", "line 2: 'abc' is not a number"),
        ("normal f.csv", "n/a\n1\n2\n", "line 1: the value is missing"),
        ("normal f.csv", "1O\n1\n2\n", "line 1: '1O'"),
        ("normal f.csv", "2,5\n3,5\n", "is '2,5' one number or two"),
        ("normal f.csv", "2,5\n3\n4\n", "is '2,5' one number or two"),
        ("normal f.csv", "a,b\n1,2\n3\n4\n", "more cells"),
        ("normal f.csv", "id,cm\n1,5\n2,7\n", "Choose from id, cm with --column"),
        ("normal f.csv", "x,count\n1,5\n2,7\n", "table of frequencies"),
        ("tank 19 0", "", "must be at least 1"),
        ("tank 19 400 --prior upper=100", "", "above the prior's upper bound"),
        ("tank f.csv", "Seen\n\nserial\n19\n\n40.5\n", "line 6: serials = 40.5 must be a whole"),
        ("coin f.csv", "flip\nH\nX\n", "line 3"),
        ("die 5 12 23 0 2 8", "", "Add --rolls or --counts"),
        ("die 3 5 2 4 1 5", "", "Add --rolls or --counts"),
        ("die f.csv", "5\n12\n23\n0\n", "Add --rolls or --counts"),
        ("die f.csv", "pet\ncat\ndog\n", "--header 1 or --header 0"),
        ("die f.csv", "red,5\nblue,2\n", "--counts"),
        ("die f.csv", "roll\n1\nNA\n", "line 3: the value is missing"),
        ("regression f.csv", "a,b\n1,2\n3,5\n", "--response"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, line, text, message):
    status, out, err = cli(f"solve {line} --json", text)
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]
    assert err.count("Error") == 1


def test_a_data_key_is_not_mistaken_for_the_samplers_option(cli):
    status, _, err = cli("compare hypergeometric 3 --population 50 --draws 10")
    assert status == 2
    assert "--data draws=10" in err


def test_guesses_are_told(cli):
    assert "read as rolls" in cli("solve die 1 3 3 6 2")[2]
    assert "line 1 was taken as a title" in cli("solve normal -", "Our class\n\ncm\n1\n2\n")[2]


def test_a_prior_in_conflict_gets_a_note(solved):
    result = solved("normal 5010 4990 5003 --prior mu0=0,nu=1,alpha=1,beta=1")
    assert any("conflict" in note for note in result["notes"])


def test_problem_files_and_examples(solved):
    Path("p.toml").write_text('family = "coin"\ndata.flips = "HHT"\n')
    assert solved("p.toml --prior a=2,b=2")["posterior"] == {"a": 4, "b": 3}
    assert solved("-", '{"family": "coin", "data": {"flips": "T"}}')["posterior"]["b"] == 2
    assert [each["family"] for each in solved("p.toml newcomb")] == ["coin", "normal"]


def test_npy(solved):
    np.save("x.npy", [[1.0, 2.0, 6.0]])
    assert solved("normal x.npy")["posterior"] == solved("normal 1 2 6")["posterior"]


def test_families(cli):
    listed = json.loads(cli("families --json")[1])
    assert [family["name"] for family in listed] == list(NAMES)
    assert "--replacement" in cli("families tank")[1]
    assert "von-mises" in cli("families")[1]


@pytest.mark.parametrize("command", ["", "solve", "compare", "families"])
def test_help_has_examples(cli, command):
    status, out, _ = cli(f"{command} --help")
    assert status == 0
    assert f"Examples:\n    bothways {command}" in out


def test_the_worst_verdict_is_the_status():
    assert exit_status(["agree", "correct"]) == 0
    assert exit_status(["agree", "inconclusive", "disagree"]) == exit_status("fragile") == 1
    assert exit_status(["agree", "inconclusive"]) == 3


@pytest.mark.parametrize(("fault", "status"), [(KeyError, 70), (KeyboardInterrupt, 130)])
def test_a_crash_or_an_interruption_is_no_verdict(cli, monkeypatch, fault, status):
    def fail(*args, **keys):
        raise fault

    monkeypatch.setattr("bothways.api.solving.solve", fail)
    assert cli("solve coin HHT")[:2] == (status, "")


def test_the_installed_program():
    program = Path(sys.executable).with_name("bothways")
    done = subprocess.run([program, "--version"], capture_output=True, text=True, check=True)
    assert done.stdout == f"bothways {bw.__version__}\n"


def test_solve_loads_nothing_heavy(tmp_path):
    (tmp_path / "p.toml").write_text('family = "coin"\ndata.flips = "HHT"\n')
    for arguments in (["normal", "1", "-2"], ["p.toml"]):
        done = process("-X", "importtime", "-m", "bothways", "solve", *arguments, cwd=tmp_path)
        loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert done.returncode == 0
        assert "numpy" in loaded
        assert not loaded & {"pymc", "pytensor", "matplotlib", "arviz", "pandas", "pyarrow"}
