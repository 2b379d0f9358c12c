"""A derivation, as the user gets it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from bothways.closed_form.stated.density.validity import require_possible
from bothways.closed_form.stated.posterior import NoExactAnswer, solve_stated
from bothways.closed_form.statements import statement_of
from bothways.closed_form.symbolic.conditionals import Conditional, conditional
from bothways.closed_form.symbolic.densities import log_joint
from bothways.closed_form.symbolic.steps.blocks import Step
from bothways.closed_form.symbolic.steps.derivation import Derived, derivation_of
from bothways.closed_form.symbolic.steps.families import family_in_symbols, family_with_data
from bothways.closed_form.symbolic.steps.worked_out import with_numbers
from bothways.comparisons.catalog_problem import CatalogProblem
from bothways.comparisons.problem import Problem
from bothways.display import mathematics, mathml
from bothways.display.page import Page, TerminalPage, to_text
from bothways.notation.statement import Inputs, Statement
from bothways.notation.typeset.letters import Letters
from bothways.notation.typeset.terminal import spelled_out
from bothways.notation.writing import to_text as in_our_notation
from bothways.progress import waiting

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

WIDTH = 88
"""The longest line in a terminal, however wide that is."""


@dataclass(frozen=True, eq=False, repr=False)
class Derivation:
    """Made by `bothways.derive`."""

    statement: Statement
    derived: Derived
    family: str | None = None

    @classmethod
    def of_statement(cls, statement: Statement, inputs: Inputs) -> Self:
        return cls(statement, derivation_of(statement, inputs))

    @classmethod
    def of_family(cls, name: str) -> Self:
        return cls(statement_of(name)[0], family_in_symbols(name), name)

    @classmethod
    def of_problem(cls, problem: Problem) -> Self:
        statement, inputs = problem.statement, problem.inputs
        if isinstance(problem, CatalogProblem):
            family = getattr(problem.family, "base", problem.family)
            given = problem.prior, problem.data, family.closed_form.log_evidence
            return cls(statement, family_with_data(family.name, *given), family.name)
        require_possible(statement, inputs)
        derived = derivation_of(statement, inputs)
        if derived.is_closed and not derived.evidence:
            with suppress(NoExactAnswer):
                solve_stated(statement, inputs)  # this refuses a posterior that is improper
        return cls(statement, with_numbers(derived, inputs))

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.derived.steps

    @property
    def letters(self) -> Letters:
        return self.derived.workings.letters

    @cached_property
    @waiting("deriving the full conditionals")
    def conditionals(self) -> dict[str, str | None]:
        """Each parameter's full conditional in our notation; None where it is not standard."""
        statement, terms = self.statement, log_joint(self.statement)
        names = [each.name for each in (*statement.constants, *statement.lines)]
        return {v.name: _as_text(conditional(terms, v), names) for v in statement.parameters}

    @waiting("writing out the derivation")
    def latex(self) -> str:
        """Paragraphs and displays to paste into a document that uses amsmath."""
        return mathematics.to_latex(self.steps, self.letters)

    @waiting("writing out the derivation")
    def markdown(self) -> str:
        return mathematics.to_markdown(self.steps, self.letters)

    @waiting("writing out the derivation")
    def html(self) -> str:
        """With MathML, which needs no network."""
        return mathml.to_mathml(self.steps, self.letters)

    @waiting("writing out the derivation")
    def page(self, width: int = WIDTH, encoding: str = "utf-8") -> Page:
        page = mathematics.terminal_page(self.steps, self.letters, width)
        is_unicode = encoding.lower().startswith("utf")
        return [text if is_unicode else replace(text, text=spelled_out(text.text)) for text in page]

    @waiting("writing out the derivation")
    def to_dict(self) -> dict[str, Any]:
        steps = [
            {
                "title": mathematics.in_words(step.title, self.letters),
                "latex": mathematics.step_in_latex(step, self.letters),
                "text": "\n".join(mathematics.terminal_lines(step, self.letters, WIDTH)),
            }
            for step in self.steps
        ]
        return {
            "family": self.family,
            "model": str(self.statement),
            "observed": [variable.name for variable in self.statement.observed],
            "closed_form": self.derived.is_closed,
            "steps": steps,
            "conditionals": self.conditionals,
        }

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> "RenderResult":
        yield TerminalPage(self.page(width_for(options.max_width), options.encoding))

    def __repr__(self) -> str:
        return to_text(self.page())


def width_for(columns: int) -> int:
    return max(min(columns, WIDTH), 40)


def _as_text(found: Conditional, names: list[str]) -> str | None:
    if found.law is None:
        return None
    names = [*names, *(index.name for index in found.indices)]
    left, power = in_our_notation(found.left), in_our_notation(found.power, names)
    raised = (
        ""
        if found.power == 1
        else f"^{power}"
        if found.power.is_Atom and "/" not in power
        else f"^({power})"
    )
    return f"{left}{raised} ~ {in_our_notation(found.law, names)}"
