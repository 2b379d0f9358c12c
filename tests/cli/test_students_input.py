"""What a student types or passes without reading the manual is understood, or refused clearly."""

import io
import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rich.console import Console
from scipy import optimize, stats

import bothways as bw
from bothways.cli import run
from bothways.comparisons.conflict import _overruled
from bothways.display.page import to_text


@pytest.fixture
def solve(capsys, monkeypatch, tmp_path):
    """The JSON, or None after bad input; and standard error."""
    monkeypatch.chdir(tmp_path)

    def solve(line, text=""):
        Path("f.csv").write_text(text, encoding="utf-8")
        status = run(["solve", *shlex.split(line), "--json"])
        out, err = capsys.readouterr()
        assert status == (0 if out else 2)
        return json.loads(out or "null"), err

    return solve


@pytest.mark.parametrize(
    ("line", "key", "expected"),
    [
        ("tank 19 40 42 60 --prior upper=inf", "upper", None),
        ("coin HHT --prior a=1/2,b=1/2", "a", 2.5),
        ("die 1/2 1/4 1/2 --faces 1/2,1/4", "alpha", [3, 2]),
        ("poisson --exposure 1 2 2 --counts 3 0 5 --prior shape=1,rate=1", "shape", 9),
        ("poisson --exposure 1 2 2 --counts=3,0,5 --prior shape=1,rate=1", "rate", 6),
        ("coin --successes 7 --trials 10 --future 10 --at 7 10", "a", 8),
        ("normal --at 1 2 --x 3 4 5", "nu", 3),
        ("die --faces 6 1 3 3 --rolls", "alpha", [2, 1, 3, 1, 1, 1]),
        ("regression f.csv --y dist --x speed", "mu0", [-0.5, 2.2]),
        ("regression --y 2 4 5 9 --X 1,1 1,2 1,3 1,4", "mu0", [-0.5, 2.2]),
        ("regression --X 1,2,3,4 --y 2,4,5,9", "mu0", [61 / 30]),
    ],
)
def test_guessed_commands(solve, line, key, expected):
    result, err = solve(line, "speed,dist\n1,2\n2,4\n3,5\n4,9\n")
    assert result, err
    assert result["posterior"][key] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tank 19 40 --upper 1000", "--prior upper=VALUE"),
        ("tank 19 40 upper=1000", "--prior upper=VALUE"),
        ("coin HHT --prior a=inf,b=1", "a = inf must be finite"),
        ("gamma 1 2 --shape 2", "--alpha"),
        ("normal 1 2 --var 1", "'--var'. The choices"),
        ("normal arrays.npz", "numpy.save"),
        ("regression --data x=1,y=2", "Did you mean 'X'"),
        ("normal --at 1 2 7 3", "--at took only 1, and the data begin at 2"),
        ("poisson --exposure 1 2 3 0", "--exposure took only 1"),
    ],
)
def test_messages_say_what_to_type(solve, line, message):
    assert message in solve(line)[1]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("x\n1\n\n2\n6\n", "line 3 is blank"),
        ("x\n\n1\n2\n \n\n6\n", "line 2 is blank"),
        ("\n\n1\n2\n\n6", "line 5 is blank"),
        ("\nx\n1\n2\n6\n\n\n", None),
        ("id,x\na,1\n\nb,2\nc,6\n", None),
    ],
)
def test_a_gap_in_a_single_column_is_skipped_aloud(solve, text, note):
    result, err = solve("normal f.csv", text)
    assert (result["posterior"]["nu"], result["posterior"]["mu0"]) == (3, 3)
    assert note in err if note else "blank" not in err


def test_a_first_line_that_may_be_a_spoiled_value_is_shown(solve):
    assert solve("normal f.csv", "about 3\n1\n2\n")[0]["read"][0]["column"] == "about 3"


def test_a_summary_has_one_row(solve):
    assert "one row" in solve("coin f.csv", "successes,trials\n3,10\n4,12\n")[1]


def test_a_spoiled_value_below_a_header_is_not_called_a_header(solve):
    assert solve("normal f.csv", "x\nabout 3\n1\n2\n")[1].endswith("'about 3' is not a number\n")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bw.normal(1, 2, 4), "one list"),
        (lambda: bw.coin("HHT", bw.Beta(5, 5)), "prior="),
        (lambda: bw.tank([19, 40], upper=100), "upper is a key of the prior"),
        (lambda: bw.die(pd.Series(list("aaabbc")).value_counts()), "counts="),
        (lambda: bw.die({"a": 3, "b": 2}), "counts="),
        (lambda: bw.Dirichlet(pd.Series({"b": 1, "a": 2})), "by position"),
        (lambda: bw.poisson(pd.Series([3, 0])[::-1], exposure=pd.Series([1, 2])), "orders"),
        (lambda: bw.regression(pd.DataFrame([1, 2, 4]), pd.Series([1, 3, 2])[::-1]), "orders"),
    ],
)
def test_misleading_arguments_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("dtype", [None, "Int64", pd.CategoricalDtype([6, 5, 4, 3, 2, 1])])
def test_value_counts_meet_the_prior_as_the_rolls_do(dtype):
    rolls, prior = (
        pd.Series([6, 6, 6, 1, 2, 2], dtype=dtype),
        bw.Dirichlet([10, 20, 30, 40, 50, 60]),
    )
    tallied = bw.die(counts=rolls.value_counts(), prior=prior)
    assert tallied.posterior == bw.die(rolls, prior=prior).posterior


def test_a_range_of_labels_is_kept():
    die = bw.die(counts=pd.Series([5, 1, 2], index=range(4, 7)))
    assert die.data.labels("p") == ("4", "5", "6")


def test_labels_that_look_alike():
    assert bw.die(["caf\u00e9", "cafe\u0301", "tea"]).posterior == bw.Dirichlet([3, 2])
    assert "'Red.' and 'red' count as two" in " ".join(bw.solve(bw.die("red blue Red.")).notes)
    assert "faces=6" in " ".join(bw.solve(bw.die([1, 2, 2, 6])).notes)


def test_a_missing_intercept_is_noted():
    x, y = np.array([1, 2, 3, 5]), [1, 2, 2, 7]
    assert "intercept" in " ".join(bw.solve(bw.regression(x, y)).notes)
    assert "intercept" not in " ".join(bw.solve(bw.regression(np.c_[x**0, x], y)).notes)


def test_a_covariance_is_listed_once_with_one_reason_for_its_gaps():
    solution = bw.solve(bw.mvnormal(np.random.default_rng(0).normal(size=(20, 2))))
    page = " ".join(repr(solution).split())
    assert "cov[1, 2]" in page
    assert "Off the diagonal of cov" in page
    for absent in ("cov[2, 1]", "no HDI", "floating-point", "largest entries"):
        assert absent not in page


@pytest.mark.parametrize(("freedom", "overruled"), [(9, False), (11, True)])
def test_the_conflict_test_counts_a_covariances_free_entries(freedom, overruled):
    """A 4 × 4 covariance has 10. A rigid prior at the identity makes the deviance what we like."""
    deviance = stats.chi2.isf(1e-4, freedom)
    var = optimize.brentq(lambda v: 8 * 4 * (v - 1 - np.log(v)) - deviance, 1, 100)
    x = np.sqrt(4 * var) * np.r_[np.eye(4), -np.eye(4)]
    problem = bw.mvnormal_covariance(x, mu=np.zeros(4), prior={"df": 1e9, "psi": 1e9})
    assert _overruled(problem, [np.eye(4)]) == overruled


@pytest.mark.parametrize("width", [36, 44, 60])
def test_a_narrow_terminal_cuts_no_number_in_two(width):
    page = bw.solve(bw.example("course-normal")).page()
    numbers = {word for word in to_text(page, 200).split() if word[-1].isdigit()}
    narrow = to_text(page, width)
    assert numbers <= set(narrow.split())
    assert max(map(len, narrow.splitlines())) <= width


@pytest.mark.parametrize(("encoding", "prior"), [("ascii", "1/sigma^2"), ("cp1252", "1/sigma²")])
def test_symbols_are_spelled_where_the_encoding_lacks_them(encoding, prior):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    Console(file=stream, width=100).print(bw.solve(bw.normal([1, 2, 4])))
    stream.seek(0)
    text = stream.read()
    assert prior in text
    assert "inf |" in text


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
@pytest.mark.parametrize("module", ["typer"])
def test_an_interrupt_during_start_up_leaves_no_traceback(module):
    script = (
        "import signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"sys.addaudithook(lambda event, args: event == 'import' and args[0] == {module!r}"
        " and signal.raise_signal(signal.SIGINT))\n"
        "from bothways.cli import main\n"
        "main()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")
