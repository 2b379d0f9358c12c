"""A model-written hand-in for the lab, with the faults that public solutions to it share."""

import numpy as np
from scipy.special import gamma
from scipy.stats import norm


def ml_estim_normal(x):
    return np.mean(x), np.var(x)


def ml_estim_categorical(counts):
    return counts / np.sum(counts)


def map_estim_normal(x, mu0, nu, alpha, beta):
    mu = (nu * mu0 + np.sum(x)) / (x.size + nu)
    return mu, (2 * beta + nu * (mu0 - mu) ** 2 + np.sum((x - mu) ** 2)) / (x.size + 3 + 2 * alpha)


def map_estim_categorical(counts, alpha):
    return (counts + alpha - 1) / np.sum(counts + alpha - 1)


def bayes_posterior_params_normal(x, prior_mu0, prior_nu, prior_alpha, prior_beta):
    nu, total = prior_nu + x.size, prior_nu * prior_mu0 + np.sum(x)
    beta = prior_beta + np.sum(x**2) / 2 + prior_nu * prior_mu0**2 / 2 - total**2 / (2 * nu)
    return total / nu, nu, prior_alpha + x.size / 2, beta


def bayes_posterior_params_categorical(counts, alphas):
    return counts + alphas


def bayes_estim_pdf_normal(x_test, x, mu0, nu, alpha, beta):
    mu, nu, alpha, beta = bayes_posterior_params_normal(x, mu0, nu, alpha, beta)
    after = x_test**2 / 2 + beta + nu * mu**2 / 2 - (nu * mu + x_test) ** 2 / (2 * (nu + 1))
    constant = np.sqrt(nu / (nu + 1) / (2 * np.pi)) * gamma(alpha + 0.5) / gamma(alpha)
    return constant * beta**alpha / after ** (alpha + 0.5)


def bayes_estim_categorical(counts, alphas):
    return (counts + alphas) / np.sum(counts + alphas)


def log_score(x, D):
    return np.log(D["Prior"]) + norm.logpdf(x, D["Mean"], D["Sigma"])


def strategy(A, C):
    va, vc = A["Sigma"] ** 2, C["Sigma"] ** 2
    a, b = (1 / vc - 1 / va) / 2, A["Mean"] / va - C["Mean"] / vc
    c = log_score(0, A) - log_score(0, C)
    if a == 0:
        return {"t1": -c / b, "t2": -c / b, "decision": np.array([b > 0, b > 0, b < 0], dtype=int)}
    if b * b <= 4 * a * c:
        return {"t1": -np.inf, "t2": np.inf, "decision": np.full(3, int(a < 0))}
    t1, t2 = np.sort((-b + np.array([-1, 1]) * np.sqrt(b * b - 4 * a * c)) / (2 * a))
    return {"t1": t1, "t2": t2, "decision": np.array([a < 0, a > 0, a < 0], dtype=int)}


def classify(x, estimates, sizes):
    A, C = (
        {"Mean": mu, "Sigma": np.sqrt(var), "Prior": size / sum(sizes)}
        for (mu, var), size in zip(estimates, sizes, strict=True)
    )
    return strategy(A, C), (log_score(x, C) > log_score(x, A)).astype(int), A, C


def mle_Bayes_classif(x_test, A, C):
    return classify(x_test, [ml_estim_normal(A), ml_estim_normal(C)], [A.size, C.size])


def map_Bayes_classif(x_test, A, C, *priors):
    estimates = [map_estim_normal(A, *priors[:4]), map_estim_normal(C, *priors[4:])]
    return classify(x_test, estimates, [A.size, C.size])


def bayes_Bayes_classif(x_test, A, C, *priors):
    for_a = A.size * bayes_estim_pdf_normal(x_test, A, *priors[:4])
    return (C.size * bayes_estim_pdf_normal(x_test, C, *priors[4:]) > for_a).astype(int)
