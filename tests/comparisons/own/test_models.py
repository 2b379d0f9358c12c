"""Models as people write them get a verdict or a clear refusal."""

import numpy as np
import pymc as pm
import pymc.dims as pmd
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.compile.ops import wrap_py

import bothways as bw

COIN, FLIPS = bw.example("course-coin"), np.array([1, 1, 0, 1, 1, 1, 1, 1], dtype="int32")
NORMAL, X = bw.example("course-normal"), np.array([2.0, 7, 3, 5, 1, 0])
MANY = bw.coin(successes=7000, trials=10000, prior=bw.Beta(5, 5))


def compare(problem, write, **options):
    with pm.Model(coords={"row": range(6)}) as model:
        write()
    return bw.compare(problem, model=model, seed=0, **options)


def outcome(report):
    """The verdict, the fault, and whether the density was compared."""
    density = next((check.verdict for check in report.checks if check.kind == "density"), None)
    return report.verdict, report.fault, density in ("agree", "disagree")


AGREES = "agree", None, True


@pytest.mark.parametrize(("heads", "trials"), [(7000, 10000), (700, 1000)])
def test_predictions_do_not_hide_a_wrong_prior(heads, trials):
    def noise(p, rng, size):
        return rng.normal(p, 1, size)

    def write():
        theta = pm.Beta("theta", 1, 1)
        pm.Binomial("k", pm.Data("n", trials), theta, observed=pm.Data("heads", heads))
        pm.CustomDist("noise", theta, logp=lambda x, p: -((x - p) ** 2) / 2, random=noise)
        pm.Normal("winnings", pm.Deterministic("stake", 2 * pm.Bernoulli("y_new", theta)))

    report = compare(bw.coin(successes=heads, trials=trials, prior=bw.Beta(5, 5)), write)
    assert outcome(report) == ("disagree", "prior", True)
    assert any("noise, y_new, winnings" in note for note in report.notes)


@pytest.mark.filterwarnings("ignore:Data in .* contains missing values")
def test_a_named_model_with_missing_values_a_vector_of_one_and_a_second_experiment():
    def write():
        with pm.Model("first"):
            theta = pm.Beta("theta", 5, 5, shape=1, initval=[0.3])
            pm.Bernoulli("y", theta, observed=np.ma.masked_equal([*FLIPS, -1], -1))
        pm.Poisson("visits", pm.Gamma("rate", 2, 3), observed=4)

    assert outcome(compare(COIN, write)) == AGREES


def test_an_unobserved_variable_that_weighs_on_the_parameter_is_kept():
    def write():
        theta = pm.Beta("theta", 5, 5)
        pm.Bernoulli("y", theta, observed=FLIPS)
        pm.CustomDist("z", theta, logp=lambda z, theta: 9 * pt.log1p(-theta) - z**2 / 2)

    assert outcome(compare(COIN, write)) == ("disagree", "model", False)


def test_variables_with_named_dimensions():
    def write():
        var = pmd.InverseGamma("var", 1, 2.5)
        mu = pmd.Normal("mu", 0, pmd.math.sqrt(var / 5))
        pmd.Normal("x", mu, pmd.math.sqrt(var), observed=pmd.Data("data", X, dims="row"))

    assert outcome(compare(NORMAL, write)) == AGREES


@pytest.mark.parametrize(("a", "verdict"), [(5, "agree"), (5.01, "disagree")])
def test_a_likelihood_with_no_gradient(a, verdict):
    @wrap_py([pt.dscalar], [pt.dscalar])
    def log_likelihood(theta):
        return np.asarray(7000 * np.log(theta) + 3000 * np.log1p(-theta))

    def write():
        pm.Potential("k", log_likelihood(pm.Beta("theta", pm.Data("a", float(a)), 5)))

    report = compare(MANY, write)
    assert (report.verdict, outcome(report)[2]) == (verdict, True)


@pytest.mark.parametrize(("size", "expected"), [(8, AGREES), (9, ("disagree", "likelihood", True))])
def test_total_size(size, expected):
    def write():
        pm.Bernoulli("y", pm.Beta("theta", 5, 5), observed=FLIPS, total_size=size)

    assert outcome(compare(COIN, write)) == expected


def test_single_precision_rounds_the_numbers_but_is_no_fault():
    def write():
        with pytensor.config.change_flags(floatX="float32"):
            tau = pm.Gamma("tau", 1.1, 2.7)
            pm.Normal("x", pm.Normal("mu", 1000.3, tau=5 * tau), tau=tau, observed=X + 1000.1)

    names = {"var": lambda tau: 1 / tau}
    for beta, expected in (2.7, AGREES), (3.0, ("disagree", "prior", True)):
        problem = bw.normal(X + 1000.1, prior=bw.NormalInverseGamma(1000.3, 5, 1.1, beta))
        assert outcome(compare(problem, write, parameters=names)) == expected


def test_a_cliff_inside_the_support_of_the_prior():
    x = np.linspace(0, 420, 200)

    def write():
        pm.Uniform("x", 0, pm.Pareto("theta", 2, 1), observed=x)

    assert outcome(compare(bw.uniform(x, prior=bw.Pareto(2, 1)), write)) == AGREES


def test_an_intercept_and_a_vector_of_slopes():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(6, 2)), rng.normal(size=6)

    def write():
        sd = pt.sqrt(pm.InverseGamma("var", 2, 3))
        line = pm.Normal("a", 0, 2 * sd) + x @ pm.Normal("b", 0, 2 * sd, shape=2)
        pm.Normal("y", line, sd, observed=y, dims="row")

    prior = {"mu0": 0, "precision": 0.25, "alpha": 2, "beta": 3}
    problem = bw.regression(np.c_[np.ones(6), x], y, prior=prior)
    assert outcome(compare(problem, write, parameters={"coef": ["a", "b"]})) == AGREES


@pytest.mark.parametrize(("b", "verdict"), [(659, "agree"), (659.01, "disagree")])
def test_a_vector_of_independent_posteriors(b, verdict):
    def write():
        pm.Binomial("k", [674, 680], pm.Beta("p", 1, 1, shape=2), observed=[39, 22])

    assert compare(None, write, posterior={"p": bw.Beta([40, 23], [636, b])}).verdict == verdict


def test_several_joint_posteriors_are_refused():
    posterior = {("mu", "var"): bw.NormalInverseGamma([0, 1], 5, 3, 2)}
    with pytest.raises(ValueError, match="several distributions"):
        bw.compare(samples={"mu": X, "var": X}, posterior=posterior)


def test_a_discrete_latent_variable_leaves_the_draws_of_pm_sample():
    def write():
        miss = pm.Beta("miss", 5, 5)
        pm.Bernoulli("y", pt.switch(pm.Bernoulli("z", 0.5), 1 - miss, 1 - miss), observed=FLIPS)

    report = compare(COIN, write, parameters={"theta": lambda miss: pm.math.abs(1 - miss)})
    assert outcome(report) == ("agree", None, False)
    assert report.sampler["method"] == "pm.sample"


def test_a_guessed_name_that_fits_nothing_is_not_blamed():
    def write():
        pm.Bernoulli("y", logit_p=pm.Normal("z"), observed=FLIPS)

    with pytest.raises(ValueError, match=r"your z.*parameters="):
        compare(COIN, write)


def minibatches():
    data = pm.Minibatch(FLIPS, batch_size=4)
    pm.Bernoulli("y", pm.Beta("theta", 5, 5), observed=data, total_size=8)


def constant():
    pm.Deterministic("theta", pm.Data("half", 0.5))
    pm.Normal("other")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (minibatches, "Minibatch"),
        (constant, "depends on none"),
        (lambda: None, "no free variable"),
        (lambda: (pm.Normal("a"), pm.Normal("b")), "no 'theta'"),
    ],
)
def test_refusals(write, message):
    with pytest.raises(ValueError, match=message):
        compare(COIN, write)


def builder(name="theta"):
    def build(heads, trials, a, b):
        with pm.Model() as model:
            theta = pm.Beta(name, a, b)
            pm.Binomial("k", trials, theta, observed=heads)
            pm.Bernoulli("y_new", theta)
        return model

    return build


def test_calibration_leaves_out_predictions():
    ranks = bw.calibrate("coin", fits=3, seed=0, model=builder()).ranks
    assert ranks["PyMC"]["theta"] == pytest.approx(ranks["closed form"]["theta"], abs=0.3)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (builder("p"), "no 'theta'"),
        (pm.Model(), "must be a function"),
        (lambda a, b: None, "given a, b, heads, trials"),
        (lambda **arguments: None, "not NoneType"),
    ],
)
def test_bad_model_builders(model, message):
    with pytest.raises(ValueError, match=message):
        bw.calibrate("coin", fits=3, model=model)
