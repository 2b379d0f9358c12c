"""Frozen, validated distributions. Each settles its own parameterisation, once."""

from bothways.closed_form.distributions.base import Discrete, Distribution, Univariate
from bothways.closed_form.distributions.beta import Beta
from bothways.closed_form.distributions.beta_binomial import BetaBinomial
from bothways.closed_form.distributions.binomial import Binomial
from bothways.closed_form.distributions.categorical import Categorical
from bothways.closed_form.distributions.dirichlet import Dirichlet
from bothways.closed_form.distributions.inverse_gamma import InverseGamma
from bothways.closed_form.distributions.multinomial import DirichletMultinomial, Multinomial
from bothways.closed_form.distributions.next_serial import NextSerial
from bothways.closed_form.distributions.normal import Normal
from bothways.closed_form.distributions.normal_inverse_gamma import NormalInverseGamma
from bothways.closed_form.distributions.power_law import PowerLaw
from bothways.closed_form.distributions.student_t import StudentT

__all__ = [
    "Beta",
    "BetaBinomial",
    "Binomial",
    "Categorical",
    "Dirichlet",
    "DirichletMultinomial",
    "Discrete",
    "Distribution",
    "InverseGamma",
    "Multinomial",
    "NextSerial",
    "Normal",
    "NormalInverseGamma",
    "PowerLaw",
    "StudentT",
    "Univariate",
]
