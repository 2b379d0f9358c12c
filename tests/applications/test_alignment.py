"""Pandas objects are matched by their labels, or refused, wherever two of them meet."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import bothways as bw
from bothways import applications as app
from bothways import plots

PEOPLE = pd.DataFrame(
    {
        "cm": [160.0, 182, 171, 190, 155, 177],
        "age": [31.0, 25, 58, 40, 47, 36],
        "kg": [55.0, 84, 70, 95, 52, 73],
        "tall": [0, 1, 0, 1, 0, 1],
        "good": [3, 9, 4, 0, 7, 5],
        "total": [10, 12, 11, 14, 13, 15],
        "text": ["a b", "c d", "a a", "d c", "b b", "c c"],
        "name": list("uvwxyz"),
    }
)
CM, TALL = PEOPLE.cm.to_numpy(), PEOPLE.tall.to_numpy()
PAIRED = {
    "ridge_map": (["cm"], "kg", app.ridge_map),
    "logistic_map": (["cm"], "tall", app.logistic_map),
    "bayes_rule": ("cm", "tall", app.bayes_rule),
    "fit": (["cm"], "tall", lambda x, y: app.BayesClassifier().fit(x, y).rule_),
    "score": (
        ["cm"],
        "tall",
        lambda x, y: app.BayesClassifier().fit(x, TALL).score(x, y),
    ),
    "learning_curve": ("cm", "tall", lambda x, y: app.learning_curve(x, y, splits=2, seed=0)),
    "naive_bayes": ("text", "tall", app.naive_bayes),
    "evaluate": ("text", "tall", lambda x, y: app.naive_bayes(x, TALL).evaluate(x, y)),
    "rank_sellers": ("good", "total", app.rank_sellers),
    "sellers' names": ("good", "name", lambda x, y: app.rank_sellers(x, 20, y)),
    "rank_films": ("age", "total", app.rank_films),
    "films' names": ("age", "name", lambda x, y: app.rank_films(x, [5] * 6, y)),
    "plot_classifier": (
        "cm",
        "tall",
        lambda x, y: (
            plots.plot_classifier(app.bayes_rule(CM, TALL), x, y).axes[0].get_title("left")
        ),
    ),
    "coin": ("good", "total", lambda x, y: bw.coin(successes=x, trials=y).posterior),
    "poisson": ("good", "age", lambda x, y: bw.poisson(x, exposure=y).posterior),
    "exponential": ("age", "tall", lambda x, y: bw.exponential(x, censored=y).posterior),
    "regression": (["cm"], "kg", lambda x, y: bw.regression(x, y).ml()),
    "update": (["cm"], "kg", lambda x, y: bw.regression(CM, TALL).update(x, y).ml()),
}
SAMPLED = {
    "hierarchical names": ("good", "name", lambda x, y: app.hierarchical_sellers(x, 20, y)),
    "compare_logistic": (["cm"], "tall", lambda x, y: app.compare_logistic(x, y)),
    "hierarchical_sellers": ("good", "total", lambda x, y: app.hierarchical_sellers(x, y)),
}
INDICES = {
    "different orders": (range(6), [5, 4, 3, 2, 1, 0]),
    "no row labelled 0\\.": (range(6), range(1, 7)),
    "no row labelled 0, 1, 2": (range(6), list("abcdef")),
    "repeated labels": ([0, 0, 1, 1, 2, 2], [0, 1, 2, 0, 1, 2]),
}


@pytest.mark.parametrize("cause", INDICES)
@pytest.mark.parametrize("name", PAIRED | SAMPLED)
def test_rows_with_different_indices_are_refused(name, cause):
    (first, second, run), (index, other) = (PAIRED | SAMPLED)[name], INDICES[cause]
    with pytest.raises(ValueError, match=cause):
        run(PEOPLE[first].set_axis(index), PEOPLE[second].set_axis(other))


@pytest.mark.parametrize("name", PAIRED)
@pytest.mark.filterwarnings("error")
def test_rows_with_one_index_give_what_arrays_give(name):
    first, second, run = PAIRED[name]
    table = PEOPLE.set_axis([7, 7, 3, 9, 3, 1])
    expected = repr(run(PEOPLE[first].to_numpy(), PEOPLE[second].to_numpy()))
    assert repr(run(table[first], table[second])) == expected
    assert repr(run(table[first], table[second].tolist())) == expected


def test_the_advice_pairs_rows_by_label():
    X, y = PEOPLE[["cm"]], PEOPLE.kg.sort_values(ascending=False)
    with pytest.raises(ValueError, match=r"y\.reindex\(X\.index\)"):
        app.ridge_map(X, y, 1)
    x = CM - CM.mean()
    slope = x @ PEOPLE.kg / (x @ x + 1)
    assert app.ridge_map(X, y.reindex(X.index), 1).coef == pytest.approx([slope])


def test_names_in_another_order_than_the_groups_are_refused():
    reviews = pd.DataFrame({"seller": list("bbaac"), "good": [1, 1, 0, 0, 1]})
    groups = reviews.groupby("seller").good
    with pytest.raises(ValueError, match="order b, a, c"):
        app.rank_sellers(groups.sum(), groups.count(), reviews.seller.unique())
    ranking = app.rank_sellers(groups.sum(), groups.count(), groups.sum().index)
    assert [row["name"] for row in ranking.rows()] == ["b", "c", "a"]


PREDICTORS = {
    "ridge_map": lambda X: app.ridge_map(X, PEOPLE.kg).predict,
    "logistic_map": lambda X: app.logistic_map(X, TALL).predict,
    "bayes_rule": lambda X: app.bayes_rule(X, TALL).predict_log_proba,
    "naive_bayes": lambda X: app.naive_bayes(X, TALL).predict_proba,
    "regression": lambda X: lambda new: bw.regression(X, PEOPLE.kg).predictive(new[:1]).mean(),
    "mvnormal": lambda X: (
        lambda new: bw.solve(bw.mvnormal(X), at=new).to_dict()["predictive"]["ml"]
    ),
}


@pytest.mark.parametrize("labels", [["cm", "age"], [1, 0], [5, 3]])
@pytest.mark.parametrize("name", PREDICTORS)
def test_columns_are_matched_by_name(name, labels):
    X = PEOPLE[["cm", "age"]].set_axis(labels, axis=1)
    predict, expected = PREDICTORS[name](X), PREDICTORS[name](X.to_numpy())(X.to_numpy())
    for new in (X, X[labels[::-1]], X.to_numpy()):
        np.testing.assert_allclose(predict(new), expected)
    with pytest.raises(ValueError, match=f"differ in {labels[1]}"):
        predict(X.rename(columns={labels[1]: "shoe"}))


@pytest.mark.parametrize("name", PREDICTORS)
def test_reordered_columns_without_names_are_refused(name):
    X = pd.DataFrame(PEOPLE[["cm", "age"]].to_numpy())
    with pytest.raises(ValueError, match="order 1, 0"):
        PREDICTORS[name](X)(X[[1, 0]])


def test_an_update_matches_columns_or_refuses():
    X = PEOPLE[["cm", "age"]]
    assert bw.mvnormal(X).update(X[["age", "cm"]]).ml()[0] == pytest.approx(X.mean().tolist())
    X = pd.DataFrame(X.to_numpy())
    for first, second in ((X, X[[1, 0]]), (X[[1, 0]], X)):
        with pytest.raises(ValueError, match="order 1, 0"):
            bw.mvnormal(first).update(second)


def test_the_estimator_never_takes_reordered_columns_by_position():
    X = PEOPLE[["cm", "age"]]
    with pytest.raises(ValueError, match="same order"):
        app.BayesClassifier().fit(X, TALL).predict(X[["age", "cm"]])
    X = X.set_axis([5, 3], axis=1)
    assert app.BayesClassifier().fit(X, TALL).predict(X[[3, 5]]).tolist() == TALL.tolist()


def test_the_sampled_classifier_matches_columns_by_name():
    X = PEOPLE[["cm", "age"]]
    rule = app.bayes_rule(X, TALL)
    straight, turned = (app.compare_classifier(rule, x, seed=1) for x in (X, X[["age", "cm"]]))
    assert turned.to_dict() == straight.to_dict()


def test_an_arrow_table_has_names_too():
    table = pa.table(PEOPLE[["cm", "age"]])
    assert app.bayes_rule(table, TALL).predict(table.select([1, 0])).tolist() == TALL.tolist()


def test_repeated_labels_cannot_be_matched():
    X = PEOPLE[["cm", "age", "kg"]].set_axis(list("aab"), axis=1)
    with pytest.raises(ValueError, match="more than one column named 'a'"):
        app.bayes_rule(X, TALL).predict(X.iloc[:, ::-1])
    with pytest.raises(ValueError, match="more than one entry named 'a'"):
        app.weigh_hypotheses(pd.Series([1, 2, 3], list("aab")), [0.1, 0.2, 0.3])


def test_two_tables_of_counts_need_the_same_columns():
    good = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
    with pytest.raises(ValueError, match="same columns"):
        bw.coin(successes=good, trials=(good + 9)[["b", "a"]])


def test_hypotheses_and_shares_go_by_label():
    prior, likelihood = pd.Series({"a": 1, "b": 3}), pd.Series({"b": 0.1, "a": 0.9})
    assert app.weigh_hypotheses(prior, likelihood).posterior["a"] == pytest.approx(0.75)
    rule = app.bayes_rule(CM, TALL, shares=pd.Series({1: 0.9, 0: 0.1}))
    assert rule.shares == pytest.approx([0.1, 0.9])


def test_arguments_about_columns_or_faces_are_not_taken_for_rows():
    x = PEOPLE[["cm", "age"]][3:5]
    assert bw.mvnormal_mean(x, PEOPLE[["cm", "age"]].cov()).ml() == pytest.approx([172.5, 43.5])
    named = bw.mvnormal_mean(x, 1, names=pd.Series(["a", "b"]))
    assert named.data.names == ("a", "b")
    die = bw.die(counts=pd.Series({"b": 3, "a": 1}), faces=pd.Series(["a", "b"]))
    assert die.ml().tolist() == [0.25, 0.75]
