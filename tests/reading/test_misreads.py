"""A file gives the data that its author meant, or a refusal that names the way out."""

import csv
import io
import json
import os
import pickle
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bothways as bw
from bothways.cli import run
from bothways.cli.problems import read_jobs
from bothways.cli.request import Request
from bothways.reading import read_table
from bothways.reading.summaries import find_unnamed

CM = [170, 180, 165, 177]
PEOPLE = "name,cm\nAda,170\nBo,180\nCy,165\nDi,177\n"
FRAME = pd.DataFrame({"cm": CM, "y": [61, 80, 58, 71]})
JOINED = pd.concat([FRAME[:2], FRAME[2:].reset_index(drop=True)])
DESIGN = {"X": [[1, cm] for cm in CM], "y": [61, 80, 58, 71], "names": ["intercept", "cm"]}
R_ROWS = '"cm" "y"\n"1" 170 61\n"2" 180 80\n"5" 165 58\n"4" 177 71\n'
PETS = ["cat", "dog", "cat", "dog", "cat"]
TALLY = {"counts": {"red": 5, "green": 3, "blue": 9}}


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command on `text`, in which " / " stands for a new line."""
    monkeypatch.chdir(tmp_path)

    def cli(line, text=""):
        Path("f.csv").write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return run(shlex.split(line)), *capsys.readouterr()

    return cli


@pytest.mark.parametrize(
    ("line", "text", "data"),
    [
        ("coin --header 1", "success / yes / no / no", {"flips": "HTT"}),
        ("coin", "success / failure / failure", {"flips": "HTT"}),
        ("coin", "yes / no / no", {"flips": "HTT"}),
        ("coin", "success / 1 / 0 / 0", {"flips": "HTT"}),
        ("coin", "0 / 1 / 1", {"flips": "THH"}),
        ("coin", "toss,result / 1,H / 2,T / 3,T", {"flips": "HTT"}),
        ("coin", "0110 1001", {"flips": "THHTHTTH"}),
        ("die", "Roll,Colour / 1,red / 2,blue / 3,red", {"rolls": ["red", "blue", "red"]}),
        ("die --column Face", "Roll,Face / 1,3 / 2,3 / 3,6 / 4,1", {"rolls": [3, 3, 6, 1]}),
        ("die --keep-all", "type / AA / Aa / AA", {"rolls": ["AA", "Aa", "AA"]}),
        ("die --column 2", ",pet / a,cat / b,dog", {"rolls": ["cat", "dog"]}),
        ("die", "word / caf\u00e9 / tea / cafe\u0301", {"rolls": ["café", "tea", "café"]}),
        ("die", " / ".join(PETS), {"rolls": PETS}),
        ("die", '"a, b","c","a, b"', {"rolls": ["a, b", "c", "a, b"]}),
        ("die", "red,green,blue / 5,3,9", TALLY),
        ("die", ",count / 6,3 / 1,2", {"counts": {6: 3, 1: 2}}),
        ("die", ",count / red,5 / green,3 / blue,9", TALLY),
        ("die --faces k", "k,count,share / 6,3,0.6 / 1,2,0.4", {"counts": {6: 3, 1: 2}}),
        ("die --keep-all", "a,b,c,d / 5,3,9,17", {"counts": {"a": 5, "b": 3, "c": 9, "d": 17}}),
        ("die", "face,count / 2,5 / 3,1 / K,2", {"counts": {"2": 5, "3": 1, "K": 2}}),
        ("normal --column cm", "X,cm / 1,170 / 2,180 / 3,165 / 4,177", {"x": CM}),
        ("normal", "id,x / 1,170 / 2,180 / 3,165 / 4,177", {"x": CM}),
        ("normal", PEOPLE.replace("Di", "Max").replace("Bo", "Min"), {"x": CM}),
        ("normal --keep-all", PEOPLE.replace("Di", "Total"), {"x": CM}),
        ("normal", "grade,cm / average,170 / good,180 / poor,165 / average,177", {"x": CM}),
        ("normal", "cm,note / 170, / 180, / 165, / 177,measured twice", {"x": CM}),
        ("normal", "1 / 2 / 3 / 6", {"x": [1, 2, 3, 6]}),
        ("normal", '"x" / "1" 170 / "2" 180 / "3" 165 / "4" 177', {"x": CM}),
        ("normal", '"x" / "1",170 / "2",180 / "3",165 / "4",177', {"x": CM}),
        ("normal --header 1", pd.Series(CM).to_csv(index=False), {"x": CM}),
        ("poisson", "0 / 3 / 1 / 7", {"counts": [0, 3, 1, 7]}),
        ("regression", JOINED.to_csv(), DESIGN),
        ("regression", pd.read_csv(io.StringIO(JOINED.to_csv())).to_csv(), DESIGN),
        ("regression", FRAME.set_index([[1, 1, 2, 2], [0.5, 1, 0.5, 1]]).to_csv(), DESIGN),
        ("regression", R_ROWS, DESIGN),
        ("regression --response y", R_ROWS.replace(" ", "\t"), DESIGN),
        ("regression", R_ROWS.replace(" ", ","), DESIGN),
        ("regression", R_ROWS.replace('"', ""), DESIGN),
        ("regression --header 1", R_ROWS.replace('\n"', '\n"Mazda  RX'), DESIGN),
    ],
)
def test_what_was_meant_is_read(cli, line, text, data):
    status, out, err = cli(f"solve {line} f.csv --json", text)
    assert status == 0, err
    result, problem = json.loads(out), {"family": line.split()[0], "data": data}
    assert result.pop("read")
    assert result == bw.solve(bw.Problem.from_dict(problem)).to_dict()


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        ("coin", "success / yes / no / no", "--header 1 or --header 0"),
        ("coin", "heads / TRUE / FALSE", "--header 1 or --header 0"),
        ("coin", "success / yes / no / success / no / no", "--header 1 or --header 0"),
        ("coin", "0 / H / T", "--header 1 or --header 0"),
        ("coin", "10 / 100", "counts, or runs of flips"),
        ("coin", "10 100", "counts, or runs of flips"),
        ("die", "pet / cat / dog / pet / cat / dog", "--header 1 or --header 0"),
        ("die", "colour / red / blue / colour / red / red", "line 4: 'colour' repeats"),
        ("die --column pet", "pet / cat / pet / dog", "line 3: 'pet' repeats"),
        ("die --column 2", "Ada,cat / Bo,dog / Cy,dog", "--header 1 or --header 0"),
        ("die", "Fruit / apple / pear / apple / Fruit / apple", "--header 1 or --header 0"),
        ("die", "colour / red / blue / Red.", "one label or two"),
        ("die", "Roll,Face / 1,3 / 2,3 / 3,6 / 4,1", "--column"),
        ("die", "Face,Roll / 3,1 / 3,2 / 6,3 / 1,4", "--column"),
        ("die", "Roll,Face / 1,3 / 2,3 / 3,6 / 1,1 / 2,2", "--column"),
        ("die", "n,roll / 1,3 / 2,5 / 3,6", "may only number the rows"),
        ("die", "k,count,share / 6,3,0.6 / 1,2,0.4", "--faces"),
        ("die", "red,green,blue,Total / 5,3,9,17", "value 4: 'Total' looks like a summary"),
        ("die", "red,green,blue,Yhteensä / 5,3,9,17", "--keep-all"),
        ("die", "All,red,green / 8,5,3", "--keep-all"),
        ("die", "face,count / Total,17 / red,5 / green,3 / blue,9", "line 2"),
        ("die", "colour / red / blue / Total", "--keep-all"),
        ("normal", "X,cm / 1,170 / 2,180 / 3,165 / 4,177", "--column"),
        ("normal", "X,cm / 3,170 / 20,180 / 7,165", "--column"),
        ("normal", "x,cm / 3,170 / 1,180 / 4,165 / 2,177", "--column"),
        ("normal", "id,name / 1,Ada / 2,Bo / 3,Cy", "may only number the rows"),
        ("tank", "serial,number / 1,19 / 2,40 / 3,42", "--column"),
        ("normal", PEOPLE + "Mean,173 / SD,6.78 / Min,165 / Max,180 / N,4", "line 6"),
        ("normal", PEOPLE + "Min,165 / Max,180", "line 6"),
        ("normal", PEOPLE + "Std. dev.,6.8", "line 6"),
        ("normal", PEOPLE + "N,4", "line 6"),
        ("normal", PEOPLE + "Range,15", "line 6"),
        ("normal", PEOPLE + "Average,170", "line 6"),
        ("normal", PEOPLE + "Durchschnitt,173", "line 6"),
        ("normal", "x,cm / 1.0,170 / 2.0,180 / 4.0,165 / 5.0,177", "--column"),
        ("normal", "metres / 1 170 / 12 180 / 3 165", "--column"),
        ("normal", PEOPLE + "Class average,173", "line 6"),
        ("normal", PEOPLE + "Keskiarvo,173 / Hajonta,6.78 / Määrä,4", "line 6"),
        ("normal", PEOPLE.replace("Ada", "Median,173.5\nAda"), "line 2"),
        ("normal", PEOPLE.replace("Cy", "Subtotal,350\nCy"), "line 4"),
        ("normal", PEOPLE.replace("Cy", "Average,175\nCy") + "Average,171", "line 4"),
        ("normal --column cm", "id,cm / 1,170 / 2,180 / 3,165 / Spanne,15", "line 5"),
        ("normal", ",cm / ,170 / ,180 / ,165 / Ø,172", "line 5"),
        ("normal", "cm / 170 / 180 / 165 / 177 / 692", "line 6"),
        ("normal", "cm / 170 / 180 / 165 / 171.67", "line 5"),
        ("normal", "cm / 170 / 180 / cm / 165", "repeats the header"),
        ("normal", pd.Series(CM).to_csv(index=False), "--header 1 or --header 0"),
        ("normal", pd.Series([0.5, -1.5]).to_csv(index=False), "--header 1 or --header 0"),
        ("mvnormal", pd.DataFrame(FRAME.to_numpy(), list("abcd")).to_csv(), "--header 1"),
        ("mvnormal", "name,0,1 / a,170,61 / b,180,80 / c,165,58", "--header 1"),
        ("mvnormal", pd.DataFrame(FRAME.to_numpy()).to_csv(index=False), "--header 1"),
        (
            "mvnormal",
            FRAME.assign(m=(FRAME.mean(axis=1) + 0.1).round()).to_csv(),
            "m is the others' sum or mean",
        ),
        ("regression", JOINED.reset_index().assign(index=[0, 1, 2, 0]).to_csv(), "--predictors"),
        ("regression", FRAME.assign(id=range(1, 5)).to_csv(index=False), "--predictors"),
        ("regression", "a,b,t,y / 1,5,6,2 / 7,2,9,4 / 3,9,12,1 / 4,4,8,8", "t is the others' sum"),
        ("normal --column cm", "id,cm / 1,171,5 / 2,165,2", "decimal comma"),
    ],
)
def test_what_has_two_readings_is_refused(cli, line, text, message):
    status, out, err = cli(f"solve {line} f.csv", text)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize("flips", ["10 100", "1 10", "11 1000", "10, 10"])
def test_two_numbers_are_not_runs_of_flips(cli, flips):
    status, _, err = cli(f"solve coin {flips}")
    assert status == 2
    assert "`successes` and `trials`" in err
    with pytest.raises(ValueError, match="counts, or runs"):
        bw.coin(flips)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,1 2,2 3,3 4,4", "column 2 of x is a linear function of column 1"),
        ("1,3 2,5 3,7 4,9", "column 2 of x is a linear function of column 1"),
        ("1,1,5 2,2,3 3,3,9 4,4,1", "column 2 of x is a linear function of column 1"),
        ("1,2 2,2 3,2 4,2", "column 2 of x is constant"),
    ],
)
def test_why_typed_vectors_have_no_posterior(cli, rows, cause):
    assert cause in cli(f"solve mvnormal {rows}")[2]


@pytest.mark.parametrize("decimals", [0, 1, 3, 15])
@pytest.mark.parametrize("size", [5, 12, 50])
def test_ordinary_samples_are_seldom_taken_for_summaries(size, decimals):
    samples = np.random.default_rng(0).normal(170, 8, (100, size)).round(decimals)
    assert sum(find_unnamed(sample) is not None for sample in samples) <= 2


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
def test_quoted_cells_come_back_as_written(tmp_path, delimiter):
    said = ['He said, "hi"', 'a; "b"  c', "two\nlines", '5" nail', 'x\t "y"']
    with (tmp_path / "f.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("k", "said"), *enumerate(said)])
    assert read_table(tmp_path / "f.csv").words("said").tolist() == said


@pytest.mark.parametrize("header", ["% positive", "positive (%)", "Positive%"])
@pytest.mark.parametrize("options", ["", "--successes 2 --trials 3"])
def test_percentages_are_not_counts(cli, header, options):
    status, _, err = cli(f"rank f.csv {options}", f"seller,{header},reviews / A,90,100 / B,99,5000")
    assert status == 2
    assert "percentages" in err


def test_a_ranking_shows_what_was_read(cli):
    text = "seller,positive,reviews / A,90,100 / B,99,5000"
    assert "column 'reviews', 2 rows, from 100 to 5000" in cli("rank f.csv", text)[1]
    read = json.loads(cli("rank f.csv --json", text)[1])["read"]
    assert [(each["column"], each["range"]) for each in read] == [
        ("positive", [90, 99]),
        ("reviews", [100, 5000]),
    ]
    assert cli("rank f.csv", text + " / All,189,5100")[0] == 2


def test_a_solution_shows_what_was_read(cli):
    assert "column 'cm', 4 rows, from 165 to 180" in cli("solve normal f.csv", PEOPLE)[1]
    assert json.loads(cli("solve normal f.csv --json", PEOPLE)[1])["read"] == [
        {"column": "cm", "position": 2, "rows": 4, "range": [165, 180], "labels": None}
    ]
    assert "column 1, 3 rows, with 2 labels: H, T" in cli("solve coin f.csv", "T / H / T")[1]


def test_what_was_read_stays_with_the_data(cli):
    cli("families", PEOPLE.replace("cm", "<b>"))
    problem = read_jobs(Request(["normal", "f.csv"]))[0].problem
    kept = pickle.loads(pickle.dumps(problem.with_prior(None).in_notation("gelman")))
    assert "&lt;b&gt;&#x27;, 4 rows" in bw.solve(kept)._repr_html_()
    assert "read" not in bw.solve(problem.update([171])).to_dict()


@pytest.mark.parametrize("line", ["check Dvořák.py --csv", "rank f.csv --csv", "rank f.csv --json"])
def test_csv_and_json_are_utf8_on_any_console(tmp_path, line):
    (tmp_path / "Dvořák.py").write_text("def coin_ml(flips):\n    return sum(flips) / len(flips)\n")
    (tmp_path / "f.csv").write_text("name,good,total\nDvořák,1,2\n", encoding="utf-8")
    command, env = [sys.executable, "-m", "bothways", *line.split()], {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, capture_output=True, cwd=tmp_path, env=os.environ | env)
    text = done.stdout.decode()
    assert "Dvořák" in (str(json.loads(text)) if "json" in line else text)
