"""Files as people save them give the same numbers as clean ones, or an error naming the cause."""

import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bothways as bw
from bothways.reading import Format, read_table
from bothways.reading.arguments import read_list, read_settings
from bothways.reading.files import parse_table

CM = [171.5, -165.25, 1180.0]
CLEAN = "name,cm,kg\nAda,171.5,61\nBo,-165.25,70\nCy,1180.0,82.5\n"
SEMICOLONS = CLEAN.replace(",", ";")
GERMAN = SEMICOLONS.replace(".", ",")

SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("\nBo", "\n\n   \n,,\nBo") + "\n,,\n",
    "semicolons": SEMICOLONS,
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1180", "1.180"),
    "thousands spaces": GERMAN.replace("1180", "1\u00a0180"),
    "thousands commas": CLEAN.replace("1180.0", '"1,180.0"'),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "lined up": CLEAN.replace(",", "   "),
    "lined up, decimal commas": GERMAN.replace(";", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quoted": CLEAN.replace("Ada", '"Ada, the\n""first"""'),
    "title": "Heights, class 3\n\n" + CLEAN,
    "title without a gap": "Heights in 2024\n" + CLEAN,
    "padded title": "Heights,,\n,,\n" + CLEAN,
    "title that names the column": "Heights in cm\n\n" + CLEAN.replace(",", " "),
    "export details": "Exported,today,noon\nRows,3,4\n\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "header case and spaces": CLEAN.replace("cm", " CM "),
    "numpy header": "# " + CLEAN,
    "empty last column": CLEAN.replace("\n", ",\n"),
    "typographic minus": CLEAN.replace("-", "−"),
    "exponents": CLEAN.replace("1180.0", "1.18E+03"),
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.fixture
def save(tmp_path):
    def save(text, name="data.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_the_same_numbers_however_saved(save, text):
    assert read_table(save(text), expect=["cm"]).numbers("cm").tolist() == CM


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-165.25", "NaN"), "line 3, column cm: the value is missing"),
        (CLEAN.replace("-165.25", ""), "line 3, column cm: the value is missing"),
        (CLEAN.replace("171.5", "#DIV/0!"), "line 2, column cm: the value is missing"),
        (CLEAN.replace("171.5", "tall"), "line 2, column cm: 'tall' is not a number"),
        (CLEAN.replace("-165.25", "inf"), "line 3, column cm: 'inf' is not a finite"),
        (CLEAN.replace("-165.25", "1_65"), "'1_65' is not a number"),
        ("Title\n\n" + CLEAN.replace("Bo", '\n"B\no"').replace("1180.0", "x"), "line 8"),
        (CLEAN.replace("171.5", "171,5"), "line 2: 4 cells, where other lines have 3"),
        (GERMAN.replace(";", ",").replace(",5\n", "\n"), "line 1: 3 cells"),
        (CLEAN.replace(",70", ""), "line 3: 2 cells"),
        (CLEAN.replace(",61", ',"61'), "quotation mark is not closed"),
        (GERMAN.replace("1180,0", "1180.0"), "line 4.*does not fit the decimal mark"),
        ("name;cm\nA;1,234\nB;2,345\n", "line 2.*decimals, or thousands.*--decimal"),
        ("name;cm\nA;1.234\nB;2.345\n", "decimals, or thousands"),
        ("cm\n19\n1.000\n", "line 3.*decimals, or thousands"),
        (CLEAN + "Total,1186.25,213.5\n", "line 5: 'Total 1186.25' looks like a summary"),
        (CLEAN + "Average,395.4,71.2\n", "'Average 395.4' looks like a summary"),
        ('cm\n1\n""\n3\n', "line 3: the value is missing"),
        ("cm,CM,cm\n1,2,3\n", "2 columns named 'cm'"),
        ("name,cms\nA,1\n", "Did you mean 'cms'"),
        ("name,cm\n", "no data below it"),
        (" \n\n", "is empty"),
    ],
)
def test_what_cannot_be_read_is_named(save, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(save(text), expect=["cm"]).numbers("cm")


def test_an_error_far_down_a_file_names_its_line(save):
    text = "cm\n\n" + "1.5\n" * 5000 + "1,5x\n"
    with pytest.raises(ValueError, match="line 5003: '1,5x'"):
        read_table(save(text)).numbers("cm")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a;b\n1,234;0\n", {"decimal": ","}, [1.234]),
        ("a;b\n1,234;0\n", {"decimal": "."}, [1234]),
        ("a;b\n1.234;0,5\n", {}, [1234]),
        ("2019,2020\n1.5,2\n", {"header": 1}, [1.5]),
        ("2019,2020\n1.5,2\n", {"header": 0}, [2019, 1.5]),
        ("1:2\n3:4\n", {"delimiter": ":"}, [1, 3]),
    ],
)
def test_options_settle_what_is_ambiguous(save, text, options, expected):
    assert read_table(save(text), Format(**options)).numbers("1").tolist() == expected


@pytest.mark.parametrize("text", ["2019,2020\n1.5,2\n", ",0\n0,1\n1,2\n", "0,1\n0.5,0.25\n"])
def test_a_header_of_numbers_is_not_taken_for_data(save, text):
    with pytest.raises(ValueError, match="is this a header, or data"):
        read_table(save(text))


def test_other_encodings_must_be_named(save):
    path = save(CLEAN, encoding="utf-16")
    with pytest.raises(ValueError, match=r"not UTF-8 text.*--encoding"):
        read_table(path)
    assert read_table(path, Format(encoding="utf-16")).numbers("cm").tolist() == CM


def test_words_stay_as_written(save):
    table = read_table(save('name,n\n007,1\n"Roë, Jo",2\n=1+1,3\n'), expect=["name"])
    assert table.words("name").tolist() == ["007", "Roë, Jo", "=1+1"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=8),
    st.sampled_from([(",", "."), ("\t", "."), (";", ","), (";", "."), (",", ",")]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_floats_come_back_to_the_last_bit(values, marks, quoting):
    delimiter, decimal = marks
    values, buffer = [0.5, *values], io.StringIO()
    rows = [["a b", repr(value).replace(".", decimal)] for value in values]
    writer = csv.writer(buffer, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows([["name", "x"], *rows])
    assert (
        parse_table("text", buffer.getvalue(), Format(keep_all=True)).numbers("x").tolist()
        == values
    )


def test_npy_files(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, np.array([[1, 2], [3, np.nan]], dtype=">f4"))
    assert read_table(path).numbers("1").tolist() == [1, 3]
    with pytest.raises(ValueError, match="row 2, column 2: the value is missing"):
        read_table(path).numbers("2")
    np.save(path, np.array([("a", 1.5)], dtype=[("name", "U1"), ("cm", float)]))
    assert read_table(path).numbers("CM").tolist() == [1.5]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{}], dtype=object), "not a .npy array"),
        (np.array([1j]), "complex"),
        (np.zeros((2, 2, 2)), "rows and columns only"),
        (np.zeros(0), "empty"),
    ],
)
def test_npy_files_that_are_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / "a.npy")


def test_problem_files(save):
    toml = '\ufefffamily = "coin"\r\nprior = {a = 5, b = 5}\r\n[data]\r\nflips = "HHTHHHHH"\r\n'
    problem = bw.read_problem(save(toml, "p.toml"))
    assert problem.posterior == bw.Beta(12, 6)
    again = bw.read_problem(save(json.dumps(problem.to_dict()), "p.JSON"))
    assert again.posterior == bw.Beta(12, 6)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.toml", "family = coin", "p.toml is not valid TOML.*line 1"),
        ("p.json", '{"family": "coin", "family": "die"}', "family is given twice"),
        ("p.json", '{"family": "normal", "data": {"x": [1, NaN]}}', r"p.json: x \(row 2\)"),
        ("p.json", "[1, 2]", "must be a table"),
        ("p.toml", "", "is empty"),
    ],
)
def test_bad_problem_files(save, name, text, message):
    with pytest.raises(ValueError, match=message):
        bw.read_problem(save(text, name))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a=5,b=2.5", {"a": 5, "b": 2.5}),
        ("a = −1e-3; b=.5", {"a": -0.001, "b": 0.5}),
        ("alpha=1,2,3", {"alpha": [1, 2, 3]}),
        ("mu0=[1],psi=[[1,0],[0,2]] df=4", {"mu0": [1], "psi": [[1, 0], [0, 2]], "df": 4}),
        ("upper=none", {"upper": None}),
    ],
)
def test_settings(text, expected):
    assert read_settings("--prior", text) == expected


@pytest.mark.parametrize("text", ["5,5", "a=1,a=2", "a=", "a=[1,2", "a=1]", "a=1,,2", "a=1,000"])
def test_bad_settings(text):
    with pytest.raises(ValueError, match=r"\ba\b"):
        read_settings("--prior", text)


@pytest.mark.parametrize("text", ["2 7 3", "2,7,3", "2, 7, 3", "[2,7, 3]", "2;7;3", "2,0;7;3"])
def test_lists(text):
    assert list(map(float, read_list("x", text.split()))) == [2, 7, 3]


@pytest.mark.parametrize("text", ["2,5", "2,5 3,5", "19 1,000", "1,000,000"])
def test_a_comma_that_may_be_inside_a_number(text):
    with pytest.raises(ValueError, match="one number or several"):
        read_list("x", text.split())
