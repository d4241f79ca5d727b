"""Each kind of random answer passes when right, and has a control that must fail."""

import re

import numpy as np
import pytest
from scipy import stats
from support import autoregression

from course_lib.checks import (
    Chain,
    CheckFailed,
    Draws,
    Expectation,
    NoisyEstimate,
    Problem,
    Quantity,
    WeightedDraws,
    in_sandbox,
)

N = 10_000
GAUSSIAN = stats.norm()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def hint(expected, got):
    fault = expected.fault(got)
    return f"{fault.hint} {fault.detail}" if fault else "passes"


@pytest.mark.parametrize(
    "target",
    [GAUSSIAN, GAUSSIAN.cdf, GAUSSIAN.rvs(20_000, random_state=1)],
    ids=["scipy", "cdf", "reference"],
)
def test_independent_draws_however_the_target_is_given(target, rng):
    expected, x = Draws(target, N), rng.normal(size=N)
    stratified = GAUSSIAN.ppf((np.arange(N) + rng.random(N)) / N)
    for right in (x, np.sort(x), list(x), x[:, None], stratified, np.r_[x[::2], -x[::2]]):
        assert hint(expected, right) == "passes"
    for wrong, words in [
        (x + 0.3, "too high"),
        (x - 0.3, "too low"),
        (1.4 * x, "too wide"),
        (x / 1.4, "too narrow"),
        (rng.uniform(-(3**0.5), 3**0.5, N), "wrong shape"),
        (rng.laplace(0, 0.5**0.5, N), "The distribution"),
        (x[:-1], "fewer"),
        (np.zeros(N), "the same"),
        (np.r_[x, np.nan], "NaN"),
        (x[None], "one row"),
        (0.5, "one row"),
        ("draws", "real number"),
    ]:
        assert words in hint(expected, wrong)


def test_values_may_repeat_but_a_run_of_them_may_not(rng):
    expected, x = Draws(GAUSSIAN, N), rng.normal(size=N)
    on_a_grid = x.round(2)
    for right in (on_a_grid, np.sort(on_a_grid), np.c_[on_a_grid, -on_a_grid].ravel()):
        assert hint(expected, right) == "passes"
    for wrong in (np.resize(x[:9000], N), np.resize(on_a_grid[:3000], N)):
        assert "not independent" in hint(expected, wrong)
    twice = np.resize(x, (N, 2))
    assert "not independent" in hint(Draws(stats.multivariate_normal([0, 0]), N), twice)
    assert hint(Draws(GAUSSIAN, N, effective=N / 2), np.resize(x[: N // 2], N)) == "passes"


def staying(draws, rng, moves=0.7):
    """Each is replaced by the one before, unless the chain moves. The distribution is the same."""
    return draws[np.maximum.accumulate(np.arange(len(draws)) * (rng.random(len(draws)) < moves))]


@pytest.mark.parametrize("given_as", ["scipy", "cdf", "reference"])
def test_a_chain_that_stays_where_it_is_does_not_pass_for_independent_draws(given_as, rng):
    target = dict(scipy=GAUSSIAN, cdf=GAUSSIAN.cdf, reference=rng.normal(size=N))[given_as]
    chain = staying(rng.normal(size=3000), rng)
    assert "repeat the one before" in hint(Draws(target, 3000), chain)
    assert hint(Draws(target, 3000, effective=1000), chain) == "passes"


def test_a_chain_of_pairs_does_not_pass_for_independent_draws(rng):
    expected = Draws(rng.normal(size=(N, 2)), 3000)
    pairs = rng.normal(size=(3000, 2))
    assert "repeat the one before" in hint(expected, staying(pairs, rng))
    on_a_grid = pairs.round(1)
    assert hint(expected, on_a_grid[np.lexsort(on_a_grid.T)]) == "passes"


@pytest.mark.parametrize("decimals", [1, 2, 3])
def test_draws_on_a_grid_pass_in_every_orderly_arrangement(decimals, rng):
    x, means = rng.normal(size=3000), GAUSSIAN.ppf((rng.permutation(300) + 0.5) / 300)
    grouped = np.repeat(means, 10) * 0.99**0.5 + 0.1 * x
    in_strata = GAUSSIAN.ppf((np.arange(3000) // 3 + rng.random(3000)) / 1000)
    in_batches = np.sort(x.reshape(30, 100)).ravel()
    antithetic = np.c_[in_strata[::2], -in_strata[::2]].ravel()
    by_density = x[np.argsort(abs(x))]
    for right in (x, -np.sort(x), grouped, in_strata, in_batches, antithetic, by_density):
        assert hint(Draws(GAUSSIAN, 3000), right.round(decimals)) == "passes"


@pytest.mark.parametrize("decimals", [1, 2, 3, 15])
def test_strict_draws_pass_in_the_order_drawn_and_no_other(decimals, rng):
    expected, x = Draws(stats.norm(0, 5), 3000, strict=True), rng.normal(0, 5, 3000).round(decimals)
    assert hint(expected, x) == "passes"
    assert "more draws" in hint(expected, np.r_[x, 0])
    assert "depends on the one before" in hint(expected, np.sort(x))


def test_a_chain_that_always_moves_fails_if_strict(rng):
    z = rng.normal(size=3001)
    chain = (z[1:] + 0.3 * z[:-1]) / 1.09**0.5
    with_fresh_signs = rng.choice([-1, 1], 3000) * abs(z[1:] + z[:-1]) / 2**0.5
    for x in (chain, with_fresh_signs):
        assert hint(Draws(GAUSSIAN, 3000), x) == "passes"
        assert "depends on the one before" in hint(Draws(GAUSSIAN, 3000, strict=True), x)


def test_batches_that_keep_some_of_the_same_proposals_fail_if_strict(rng):
    proposals = rng.normal(size=4000)
    x = np.concatenate([proposals[:m][rng.random(m) < 0.5] for m in (4000, 2000, 1000)])[:3000]
    assert hint(Draws(GAUSSIAN, 3000), x) == "passes"
    assert "in the same order" in hint(Draws(GAUSSIAN, 3000, strict=True), x)


def test_strict_needs_a_continuous_target():
    with pytest.raises(ValueError, match="continuous"):
        Draws(stats.bernoulli(0.5), 3000, strict=True)


def test_whole_numbers_may_be_grouped_by_value_in_any_order(rng):
    x = np.repeat(rng.permutation(200), rng.multinomial(3000, [1 / 200] * 200))
    uniform = stats.randint(0, 200)
    table, reference = dict.fromkeys(range(200), 1 / 200), rng.integers(200, size=N)
    for target in (uniform, uniform.cdf, table, reference):
        assert hint(Draws(target, 3000), x) == "passes"


def test_the_p_value_is_a_bound_even_for_antithetic_pairs(rng):
    expected = Draws(GAUSSIAN, 200)
    p = np.array([expected.p_value(np.r_[x, -x]) for x in rng.normal(size=(1000, 100))])
    assert np.mean(p < 0.1) < 0.1
    assert expected.p_value(rng.normal(3, size=200)) < 1e-8


@pytest.mark.parametrize(
    "target",
    [
        stats.binom(3, 0.3),
        stats.binom(3, 0.3).cdf,
        {0: 0.343, 1: 0.441, 2: 0.189, 3: 0.027},
        stats.binom(3, 0.3).rvs(20_000, random_state=1),
    ],
    ids=["scipy", "cdf", "table", "reference"],
)
def test_discrete_values(target, rng):
    expected = Draws(target, N)
    assert hint(expected, rng.binomial(3, 0.3, N)) == "passes"
    assert "too high" in hint(expected, rng.binomial(3, 0.37, N))


@pytest.mark.parametrize("target", [stats.bernoulli(0.5), {0: 0.5, 1: 0.5, 2: 0}, stats.uniform()])
def test_one_impossible_value_fails(target, rng):
    assert "rules out" in hint(Draws(target, N), np.r_[rng.integers(2, size=N), 2])


def test_several_dimensions(rng):
    target = stats.multivariate_normal([1, -50], [[1, 9], [9, 100]])
    expected, x = Draws(target, N), target.rvs(N, random_state=rng)
    assert hint(expected, x) == "passes"
    assert "depend on each other" in hint(expected, np.c_[x[:, 0], rng.permutation(x[:, 1])])
    assert re.search("column 1 .* too high", hint(expected, np.add(x, [0, 3])))
    assert "one row" in hint(expected, x.T)
    for size in (2, 3):
        proportions = Draws(stats.dirichlet([2] * size), N)
        assert hint(proportions, rng.dirichlet([2] * size, N)) == "passes"
        assert "too narrow" in hint(proportions, rng.dirichlet([4] * size, N))


def test_quantities_and_expectations(rng):
    radius = Quantity("the squared radius", lambda x: (x**2).sum(axis=1), stats.chi2(2))
    product = Expectation("xy", lambda x: x[:, 0] * x[:, 1], mean=0, std=1)
    expected, x = Draws([radius, product], N), rng.normal(size=(N, 2))
    assert hint(expected, x) == "passes"
    assert re.search("the squared radius .* too high", hint(expected, 1.2 * x))
    assert re.search("mean of xy .* too high", hint(expected, abs(x)))
    assert "shape" in hint(expected, x[:, 0])


def test_weighted_draws(rng):
    x = rng.normal(1, 2, N)
    log_weights = stats.expon.logpdf(x) - stats.norm.logpdf(x, 1, 2)
    expected = WeightedDraws(stats.expon(), N, effective=N / 6)
    in_logs = WeightedDraws(stats.expon(), N, effective=N / 6, log=True)
    assert hint(expected, (x, 7 * np.exp(log_weights))) == "passes"
    assert hint(in_logs, (x, log_weights - 5000)) == "passes"
    assert "too high" in hint(expected, (x, x > 0))
    assert "distribution" in hint(expected, (x, np.arange(N) == np.argmin(abs(x - 1))))
    assert "none negative" in hint(expected, (x, log_weights))
    assert "one weight" in hint(expected, (x, np.ones(5)))
    assert "tuple" in hint(expected, x)


def test_a_noisy_estimate():
    expected = NoisyEstimate([1, 2], standard_error=0.1)
    assert hint(expected, [1.6, 1.4]) == "passes"
    assert "too high" in hint(expected, [1.1, 2.8])
    assert "shape" in hint(expected, 1.5)
    assert repr(NoisyEstimate(3, 0.01)) == "3 ± 0.07"


def test_a_chain_gains_nothing_by_mixing_badly(rng):
    expected = Chain(GAUSSIAN, N, rejects=False)
    chains = autoregression(rng, 0.95, (50, N))
    assert {hint(expected, chain) for chain in chains} == {"passes"}
    # For the share below the median, τ = 1 + (4 / π) Σ arcsin ρᵗ.
    tau = 1 + 4 / np.pi * np.arcsin(0.95 ** np.arange(1, 500)).sum()
    sizes = [expected.effective_size(chain) for chain in chains]
    assert np.median(sizes) == pytest.approx(0.9 * N / tau, rel=0.25)
    for slow in [*autoregression(rng, 0.999, (50, N)), np.sort(chains[0])]:
        assert hint(expected, slow) != "passes"
    assert "too slowly" in hint(expected, np.sort(chains[0]))
    assert "stuck" in hint(expected, np.r_[1.0, np.zeros(N)])
    assert "shorter" in hint(expected, chains[0][:500])
    assert hint(expected, np.r_[np.linspace(50, 0, 500), chains[0][500:]]) == "passes"
    two_modes = Chain(np.r_[chains[1:4].ravel() - 9, chains[4:7].ravel() + 9], N, rejects=False)
    assert "too high" in hint(two_modes, chains[0] + 9)


def sampler(hastings=True, repeats=True):
    def sample(log_p, n, rng):
        rng, x, states = np.random.default_rng(rng), 1.0, []
        while len(states) < n:
            proposal = x * np.exp(1.4 * rng.normal())
            log_ratio = log_p(proposal) - log_p(x) + hastings * np.log(proposal / x)
            if accepted := np.log(rng.random()) < log_ratio:
                x = proposal
            if accepted or repeats:
                states.append(x)
        return states, np.mean(states)

    return sample


def gamma_problem(answer, hidden):
    def case(shape, rng):
        @in_sandbox
        def log_p(x):
            return (shape - 1) * np.log(x) - x

        log_p.shape = shape
        return dict(log_p=log_p, n=6000, rng=rng)

    def result(shape):
        return Chain(stats.gamma(shape), 6000, rejects=True), NoisyEstimate(shape, 0.07)

    hints = {"no_hastings": "The proposal is not symmetric."}
    problem = Problem("f", {"f": answer}, reread={}, hints=hints, returns=("chain", "mean"))
    problem.example("a gamma", case(3, np.random.default_rng(1)), result(3), no_hastings=result(2))
    if hidden:
        problem.compare_with(
            lambda log_p, n, rng: result(log_p.shape),
            no_hastings=lambda log_p, n, rng: result(log_p.shape - 1),
        )
        problem.part("gammas", 2, lambda rng: case(rng.uniform(2.5, 3), rng.integers(99)), cases=2)
    return problem.result()


def test_a_sampler_as_a_problem():
    assert gamma_problem(sampler(), hidden=False) is None
    assert gamma_problem(sampler(), hidden=True) == 2

    (part,) = gamma_problem(sampler(hastings=False), hidden=True).report.parts
    assert (part.earned, part.mistake) == (0, "no_hastings")
    with pytest.raises(CheckFailed, match=r"(?s)6,000 states.*not symmetric.*%"):
        gamma_problem(sampler(hastings=False), hidden=False)

    (part,) = gamma_problem(sampler(repeats=False), hidden=True).report.parts
    assert "never stays" in part.hint and not part.passed


def test_a_hidden_parts_hint_holds_no_figure():
    def answer(log_p, n, rng):
        states, mean = sampler()(log_p, n, rng)
        return np.multiply(states, 3), mean

    (part,) = gamma_problem(answer, hidden=True).report.parts
    assert part.earned == 1
    assert part.hint == "The distribution of your draws is off, by more than chance can explain."


@pytest.mark.parametrize(
    "expected",
    [
        Draws(stats.norm(), N),
        Draws([Expectation("x", np.asarray, mean=0, std=1)], N),
        NoisyEstimate(np.zeros(N), 1),
    ],
)
def test_only_the_detail_names_a_direction_since_another_input_may_reverse_it(expected, rng):
    x = rng.normal(size=N)
    high, low = expected.fault(x + 20), expected.fault(x - 20)
    assert high.hint == low.hint
    assert "too high" in high.detail and "too low" in low.detail


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Draws(GAUSSIAN, 20), "at least 100"),
        (lambda: Draws("normal", N), "a target is"),
        (lambda: Draws([0.1, 0.9], N), "1,000 rows"),
        (lambda: Draws({0: 0.5, 1: 0.6}, N), "add up to 1"),
        (lambda: Draws({0: 1}, N), "more than one"),
        (lambda: Draws(stats.norm(0, -1), N), "valid distribution"),
        (lambda: Draws(stats.norm([0, 1]), N), "one distribution"),
        (lambda: Draws(GAUSSIAN.pdf, N), "rise from 0 to 1"),
        (lambda: Chain(GAUSSIAN, 200, rejects=True), "four times"),
        (lambda: NoisyEstimate(1, 0), "positive"),
        (lambda: Expectation("x", abs, 1, np.inf), "finite std"),
    ],
)
def test_an_authors_slip_is_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()
