"""Problem files of version 1 open with the meaning that they had, even where a call is refused."""

import pytest

import bothways as bw


@pytest.mark.parametrize(
    ("family", "data", "posterior", "reading"),
    [
        ("die", {"rolls": [3, 17, 17, 20]}, bw.Dirichlet([2, 3, 2]), "faces = [3, 17, 20]"),
        ("coin", {"flips": "10 100"}, bw.Beta(3, 4), "flips = 10100"),
    ],
)
def test_an_ambiguous_file_opens_and_says_how_it_was_read(family, data, posterior, reading):
    problem = bw.Problem.from_dict({"family": family, "data": data})
    assert problem.posterior == posterior
    assert reading in bw.solve(problem).notes[0]
    with pytest.raises(ValueError, match="Give"):
        getattr(bw, family)(**data)
