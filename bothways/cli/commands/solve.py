"""`bothways solve`."""

from bothways.api import solving
from bothways.cli import figures
from bothways.cli.options import Json, Notation, Plot
from bothways.cli.output import show
from bothways.cli.parsing import DataCommand
from bothways.cli.problems import read_jobs
from bothways.cli.request import Request, takes_request

PARSER = DataCommand


@takes_request
def solve(
    request: Request, as_json: Json = False, plot: Plot = None, notation: Notation = None
) -> None:
    """Give ML, MAP and Bayes side by side, in closed form.

    Examples:
      bothways solve coin HHTHHHHH --prior a=5,b=5 --at 7 --future 10
      bothways solve coin --successes 7 --trials 10
      bothways solve die --counts 5,12,23,0,2,8 --prior alpha=2
      bothways solve normal 2 7 3 5 1 0 --prior mu0=0,nu=5,alpha=1,beta=2.5
      bothways solve normal heights.csv --column cm
      bothways solve tank 19 40 42 60 --prior upper=1000 --no-replacement
      bothways solve regression cars.csv --response distance --predictors speed
      bothways solve problem.toml --json
      bothways solve newcomb --plot newcomb.png
    """
    jobs = read_jobs(request)
    paths = figures.plot_paths(plot, len(jobs))
    solutions = [
        solving.solve(j.problem.in_notation(notation), at=j.at, future=j.future) for j in jobs
    ]
    show(solutions if len(solutions) > 1 else solutions[0], as_json)
    if paths:
        from bothways.plots import plot_solution

        figures.save((plot_solution(job.problem, job.future) for job in jobs), paths)
