"""Naive Bayes against scikit-learn, and n-grams against counts that can be done on paper."""

import json
import unicodedata

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB

from bothways import applications as app

MAIL = ["Win money, win!", "free money", "lunch at noon", "money for lunch", "see you"]
KINDS = ["spam", "spam", "ham", "ham", "ham"]


@pytest.mark.parametrize(
    ("method", "alpha", "theirs"), [("bayes", 1, 1), ("bayes", 0.1, 0.1), ("map", 3, 2)]
)
@pytest.mark.parametrize(
    "form", [np.array, sparse.csr_matrix, sparse.coo_array, pd.DataFrame, np.ndarray.tolist]
)
def test_naive_bayes_is_multinomial_nb(method, alpha, theirs, form):
    rng = np.random.default_rng(0)
    counts, labels = rng.poisson(0.2, (40, 60)), rng.choice(["a", "b", "c"], 40)
    expected = MultinomialNB(alpha=theirs).fit(counts, labels).predict_proba(counts * 30)
    model = app.naive_bayes(form(counts), labels, alpha)
    assert model.predict_proba(form(counts * 30), method) == pytest.approx(expected)


@pytest.mark.parametrize(
    "form", [list, pd.Series, np.array, iter, lambda m: [t.split() for t in m]]
)
def test_text_in_any_container(form):
    model = app.naive_bayes(form(["a a b", "b c", "c"]), [1, 0, 0])
    assert model.predict_proba("A, zebra!")[0, 1] == pytest.approx(0.6)  # ⅓·3/6 against ⅔·1/6


def test_scores():
    model = app.naive_bayes(MAIL, KINDS, alpha=2)
    scores = model.evaluate(["win lunch", "money"], ["spam", "spam"]).scores
    assert scores["ml"] == {
        "accuracy": 0.5,
        "perplexity": np.inf,
        "zero_probabilities": 8,
        "true_class_ruled_out": 1,
        "every_class_ruled_out": 1,
    }
    assert scores["bayes"]["perplexity"] == pytest.approx(23 / (4 * 2 * 4) ** (1 / 3))
    assert np.isnan(model.predict_proba("win lunch", "ml")).all()
    assert model.predict(["", "win"]).tolist() == ["ham", "spam"]


@pytest.mark.parametrize("alpha", [1, 2.5])
@pytest.mark.parametrize("context", ["the", "", "never seen"])
def test_ngram_probabilities_are_those_of_the_whole_die(alpha, context):
    model = app.ngram_model("the cat saw the dog and the cat ran", 2, alpha)
    die = model.problem(context)
    for method, expected in {"ml": die.ml(), "map": die.map(), "bayes": die.predictive().p}.items():
        ours = [model.probability(word, context, method) for word in model.vocabulary]
        assert ours == pytest.approx(expected, nan_ok=True)


def test_perplexity_on_paper():
    model = app.ngram_model(["a b a c", "a b"], n=2)
    assert model.perplexity("a b", "ml") == pytest.approx((1 * 2 / 3) ** -0.5)
    assert model.perplexity("a b z") == pytest.approx((3 / 6 * 3 / 7 * 1 / 5) ** (-1 / 3))
    assert model.evaluate("a b z a").scores["ml"] == {"perplexity": np.inf, "zero_probabilities": 2}
    letters = app.ngram_model("a ab", n=1, unit="character")
    assert letters.probability(" ", "anything") == pytest.approx(2 / 8)
    assert letters.problem().ml() == pytest.approx([0.25, 0.5, 0.25, 0])


def test_no_map_below_one():
    for model, test in [
        (app.naive_bayes(MAIL, KINDS, 0.5), (MAIL, KINDS)),
        (app.ngram_model(MAIL, alpha=0.5), (MAIL,)),
    ]:
        result = model.evaluate(*test)
        assert json.loads(json.dumps(result.to_dict()))["scores"]["map"]["perplexity"] is None
        assert "no MAP" in " ".join(repr(result).split())
        assert "α = 0.5" in repr(model)
        json.dumps(model.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: app.naive_bayes(MAIL, KINDS, 0), "alpha = 0 must be positive"),
        (lambda: app.naive_bayes(MAIL, KINDS, 0.5).predict("win", "map"), "no MAP"),
        (lambda: app.naive_bayes(["a b", np.nan], [0, 1]), "not nan"),
        (lambda: app.naive_bayes([[0.5, 1], [1, 1]], [0, 1]), "whole number"),
        (lambda: app.naive_bayes(sparse.csr_array([[-1, 1], [1, 1]]), [0, 1]), "at least 0"),
        (lambda: app.naive_bayes(np.eye(2), [0, 1]).predict("text"), "2 columns"),
        (lambda: app.naive_bayes(MAIL, KINDS).evaluate(["win"], ["Spam"]), "unknown class 'Spam'"),
        (lambda: app.ngram_model("?!"), "no words"),
        (lambda: app.ngram_model("a b", n=0), "at least 1"),
        (lambda: app.ngram_model("a b").probability("a b"), "not one word"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "words",
    [
        ["हिन्दी", "किताब", "मुफ़्त"],
        ["สวัสดี", "น้ำ", "ที่นี่"],
        ["كَتَبَ", "مُدَرِّسَة"],
        ["שָׁלוֹם", "בַּיִת"],
        ["தமிழ்", "বাংলা", "မြန်မာ"],
        ["می\u200cخواهم", "ශ්\u200dරී"],
        ["ẹ́kọ́", "việt", "don't"],
        ["𑀥𑀁𑀫", "𑄌𑄋𑄴𑄟𑄳𑄦"],
    ],
)
def test_words_keep_their_marks_and_joiners(words):
    expected = sorted(unicodedata.normalize("NFC", word) for word in words)
    text = unicodedata.normalize("NFD", "। ".join(words) + "!")
    assert list(app.naive_bayes([text, words[0]], [0, 1]).vocabulary) == expected
    model = app.ngram_model(text, n=2)
    assert list(model.vocabulary[:-1]) == expected
    assert model.probability(words[1], words[0], "ml") == 1


def test_words_that_differ_only_in_their_vowels_stay_apart():
    model = app.naive_bayes(["दिन", "दान"], ["day", "gift"])
    assert model.predict(["दान", "दिन"]).tolist() == ["gift", "day"]


def test_invisible_characters_and_emoji_make_no_words():
    text = "Hy\u00adphen \u200fİki\u200f one\u200btwo ❤\ufe0f 👩\u200d💻"
    assert app.ngram_model(text).vocabulary[:-1] == ("hyphen", "i\u0307ki", "one", "two")


def test_a_list_of_words_is_the_same_however_its_accents_were_typed():
    model = app.ngram_model([["Cafe\u0301", "Caf\u00e9", "tea"]], n=1)
    assert model.probability("Cafe\u0301", method="ml") == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    "text",
    [
        "今天天气很好，我们一起去公园散步吧。",
        "明日は雨が降るそうです",
        "วันนี้อากาศดีมากเราไปเดินเล่นกันเถอะ",
    ],
)
def test_text_without_spaces_is_refused_and_not_read_as_one_word(text):
    with pytest.raises(ValueError, match="no spaces"):
        app.naive_bayes([text, text[::-1]], [0, 1])
    with pytest.raises(ValueError, match="no spaces"):
        app.ngram_model(text)
    assert app.ngram_model([list(text)]).counts == app.ngram_model(text, unit="character").counts
