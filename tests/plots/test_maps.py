"""Maps shade what they say they shade, and no estimate leaves a picture unmarked."""

from itertools import product

import numpy as np
import pytest
from matplotlib.contour import ContourSet
from matplotlib.text import Annotation

import bothways as bw
from bothways import explorers, plots
from bothways.explorers.explorer import LiveFigure

pytestmark = pytest.mark.filterwarnings("error")
ARROWS = set("←↑→")
CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])


def bands(ax):
    (contours,) = (each for each in ax.collections if isinstance(each, ContourSet))
    return contours.get_paths()


def inside(band, points):
    """A band may have holes, so count the outlines around each point."""
    rings = [type(band)(ring) for ring in band.to_polygons(closed_only=False)]
    return sum(ring.contains_points(points).astype(int) for ring in rings) % 2 == 1


def marker(ax, label):
    (line,) = (line for line in ax.lines if line.get_label() == label)
    return line.get_xydata()[0]


@pytest.mark.parametrize(
    "alpha", [(42, 42, 0.5), (0.5, 42, 42), (3, 0.7, 9), (0.6, 0.6, 0.6), (2, 4, 10), (1, 1, 3)]
)
def test_the_shades_of_the_simplex_hold_the_stated_probability(alpha):
    draws = np.random.default_rng(0).dirichlet(alpha, 20_000)
    # Magnified, as Matplotlib drops detail below a pixel; and moved off the very edge.
    points = (draws * (1 - 9e-5) + 3e-5) @ CORNERS * 1e6
    ax = plots.plot_simplex(bw.Dirichlet(alpha)).axes[0]
    held = [inside(type(b)(b.vertices * 1e6, b.codes), points).mean() for b in bands(ax)]
    # The grid's points are the centres of its cells, which leaves the outermost half cell out.
    assert np.cumsum(held) == pytest.approx([0.25, 0.5, 0.75, 0.9, 0.99], abs=0.02)


def test_the_dies_explorer_does_not_shade_where_there_is_no_probability():
    figure = explorers.pseudo_counts().figure(count1=40, count2=40, alpha3=0.5)
    highest = max(band.vertices[:, 1].max() for band in bands(figure.axes[1])) / CORNERS[2, 1]
    assert 0.03 < highest < 0.06  # P(p₃ > 0.03) is 0.024, and P(p₃ > 0.06) is 0.001


def test_probability_in_the_very_corners_is_seen():
    ax = plots.plot_simplex(bw.Dirichlet(0.001)).axes[0]
    dots = [line.get_xydata()[0] for line in ax.lines if line.get_marker() == "o"]
    np.testing.assert_allclose(dots, CORNERS)


def test_an_unbounded_prior_is_not_blank_where_the_posterior_lies():
    ax = plots.plot_maps(bw.normal([2, 7, 3, 5, 1, 0])).axes[1]
    assert max(b.vertices[:, 1].max(initial=0) for b in bands(ax)) == ax.get_ylim()[1]
    assert "without bound" in ax.texts[0].get_text()


@pytest.mark.parametrize("name", ["coin", "tanks", "pseudo_counts", "repeat", "maps", "normal"])
def test_every_mark_is_in_view_at_the_ends_of_the_sliders(name):
    explorer = getattr(explorers, name)()
    scene = LiveFigure(explorer, {})
    for ends in product(*((s.low, s.high) for s in explorer.sliders.values())):
        scene._draw(dict(zip(explorer.sliders, ends, strict=True)))
        for ax in scene.axes:
            assert not any(
                isinstance(text, Annotation) and ARROWS & set(text.get_text()) for text in ax.texts
            ), ends
            for line in ax.lines:
                if line.get_marker() != "None":
                    to_axes = line.get_transform() - ax.transAxes
                    place = to_axes.transform(line.get_xydata())
                    assert not np.any((place < -1e-9) | (place > 1 + 1e-9)), ends


def test_the_tanks_axis_follows_the_mean():
    ax = explorers.tanks().figure(largest=200, seen=1, upper=3000).axes[0]
    mean = 2801 / np.sum(1 / np.arange(200, 3001))
    assert marker(ax, "Bayes (mean)")[0] == pytest.approx(mean)
    assert ax.get_xlim()[1] > mean


def test_the_maps_axis_follows_the_priors_peak():
    for ax in explorers.maps().figure(beta=20, alpha=0.5).axes[1:]:
        assert marker(ax, "prior's peak").tolist() == [1, 10]
        assert ax.get_ylim()[1] > 10


def test_a_live_frame_redraws_axes_that_have_changed():
    scene, far = LiveFigure(explorers.tanks(), {}), {"seen": 1, "upper": 3000}
    scene.frame({})
    assert scene.frame(far) == LiveFigure(explorers.tanks(), {}).frame(far)


def test_a_far_peak_is_marked_at_the_edge_with_its_value():
    problem = bw.normal([172, 177, 173, 175], prior=bw.NormalInverseGamma(0, 0.001, 1, 2))
    ax = plots.plot_map(problem).axes[0]
    assert marker(ax, "prior's peak")[0] == ax.get_xlim()[0]
    assert [text.get_text() for text in ax.texts] == ["← (0, 0.8)"]


def test_a_far_estimate_is_marked_at_the_edge_with_its_value():
    ax = plots.plot_update(bw.coin("HHH", prior=bw.Beta(500, 500))).axes[0]
    assert marker(ax, "ML")[0] == ax.get_xlim()[1]
    assert [text.get_text() for text in ax.texts] == ["1 →"]


def test_an_improper_prior_is_not_shaded_but_its_posterior_is():
    prior, posterior = plots.plot_simplex(bw.die(counts=[3, 2, 2], prior=bw.Dirichlet(0))).axes
    assert not prior.collections
    assert "improper" in prior.texts[-1].get_text()
    assert marker(posterior, "MAP") == pytest.approx([0.5, 0.25, 0.25] @ CORNERS)
