"""The numbers in the model answers of ps10, and other choices of a student's."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from problem_cells import cells
from scipy import integrate, special, stats

import course_lib as cl

FLOW = cl.datasets.load_nile()["flow"].astype(float)
DEPARTURES = {
    "one level": FLOW - FLOW.mean(),
    "two levels": np.concatenate([part - part.mean() for part in np.split(FLOW, [28])]),
}


def quotes(key, *phrases):
    return all(phrase in cells("source", "ps10")[key].source for phrase in phrases)


def posterior(name, tau):
    """Of the order, from conjugate regressions on a grid of the noise's log standard deviation."""
    windows = np.lib.stride_tricks.sliding_window_view(DEPARTURES[name], 5)[:, ::-1]
    y, noises = windows[:, 0], np.geomspace(80, 280, 30)
    log_evidence = [stats.norm.logpdf(y[:, None], 0, noises).sum(axis=0)]
    for k in range(1, 5):
        priors = [cl.BayesianLinearRegression(tau**-2, noise**2) for noise in noises]
        log_evidence.append([p.update(windows[:, 1 : k + 1], y).log_evidence for p in priors])
    return special.softmax(special.logsumexp(log_evidence, axis=1))


def test_the_model_chains_find_the_posterior(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    model = {}
    for key in ["setup", "sample_order", "investigation_data", "investigation"]:
        exec(cells("source", "ps10")[key].source, model)
    for name in DEPARTURES:
        for tau in [0.3, 10]:
            shares = np.bincount(model["chains"][f"{name}, τ = {tau}"], minlength=5) / 10_000
            assert shares == pytest.approx(posterior(name, tau), abs=0.12)


def test_the_model_answer_on_the_nile():
    assert quotes(
        "investigation_text",
        f"two or more years have about {posterior('one level', 0.3)[2:].sum():.1f}.",
        f"order 0 has about {posterior('two levels', 0.3)[0]:.1f},",
        f"order 0 rises to about {posterior('two levels', 10)[0]:.2f}.",
        f"order 1 takes about {posterior('one level', 10)[1]:.2f},",
    )
    assert posterior("one level", 10)[0] < 0.001


@pytest.mark.parametrize("tau", [0.2, 0.35, 0.5])
def test_the_finding_holds_for_other_priors(tau):
    assert posterior("one level", tau)[0] < 0.001
    assert 0.23 < posterior("two levels", tau)[0] < 0.5
    for name in DEPARTURES:
        assert posterior(name, 10) @ range(5) < posterior(name, tau) @ range(5) - 0.3


def test_the_written_answer_on_the_tolerance():
    def accepted(std, eps):
        def integrand(z):
            return stats.norm.pdf(3 + eps * z, 0, std) * np.exp(-(z**2) / 2)

        return integrate.quad(integrand, -8, 8)[0]

    sharp, blunt = (accepted(3, eps) / accepted(1, eps) for eps in (1e-4, 3))
    assert quotes("written", rf"\approx {sharp:.1f}$", f"and {blunt:.2f} at")
