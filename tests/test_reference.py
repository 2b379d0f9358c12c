"""docs/families.md is what the catalog says today, and says all that a reader needs."""

import runpy
from pathlib import Path

import pytest

from bothways.comparisons.catalog import NAMES, find_family

WRITER = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "write_families.py"))


def test_the_committed_page_is_current():
    committed = WRITER["PAGE"].read_text(encoding="utf-8")
    assert committed == WRITER["page"](), "run: python scripts/write_families.py"


@pytest.mark.parametrize("name", NAMES)
def test_each_family_gives_its_model_map_and_predictive(name):
    section = WRITER["section"](find_family(name))
    derivation = section[section.index("**Model**") :]
    assert "**MAP**" in derivation
    assert any(
        word in derivation.lower()
        for word in ("predictive", "next", "further", "averaging", "more flips")
    )
