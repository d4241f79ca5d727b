"""When, and how often, the rate of a Poisson process changed, by reversible jump (chapter 19).

References: Green (1995), Reversible jump Markov chain Monte Carlo computation and Bayesian model
determination, section 4. The prior, the birth and the death are his. Here birth and death are
proposed equally often, and the rates are updated by Gibbs sampling.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import exp, lgamma, log

import numpy as np
from numpy.typing import ArrayLike, NDArray

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.exact.gamma import Gamma

MAX_DRAWS = 10**6
MAX_CHANGES = 1000
MIN_SHAPE = 0.1  # below this, the prior draws rates too near zero for floating point

_Segment = tuple[int, float, float]  # its number of events, its length and its rate


@dataclass(frozen=True, eq=False)
class ChangePointChain:
    """Step functions drawn by `sample_change_points`, in the order in which they were visited.

    Attributes
    ----------
    window : (float, float)
        When observation began and ended.
    n_changes : array of shape (n_draws,)
        The number of change points, k. Give it to `rhat` and `monte_carlo_error`.
    positions : array of shape (n_draws, K)
        Each draw's k change points in order, then NaN. K is the largest k drawn.
    rates : array of shape (n_draws, K + 1)
        Each draw's k + 1 rates, in events per unit of time, then NaN.
    jump_rate : float
        The fraction of sweeps after the warm-up in which k changed.
    """

    window: tuple[float, float]
    n_changes: NDArray[np.int64] = field(repr=False)
    positions: Array = field(repr=False)
    rates: Array = field(repr=False)
    jump_rate: float

    @property
    def probabilities(self) -> Array:
        """The fraction of draws with 0, 1, …, K change points, of shape (K + 1,)."""
        return np.bincount(self.n_changes) / len(self.n_changes)

    def rate_at(self, times: ArrayLike) -> Array:
        """Each draw's rate at each of `times`, of shape (n_draws, len(times))."""
        times = _within(times, self.window, "times")
        rows = np.arange(len(self.rates))
        result = np.empty((len(times), len(rows)))
        for i, time in enumerate(times):
            result[i] = self.rates[rows, np.count_nonzero(self.positions <= time, axis=1)]
        return result.T


def sample_change_points(
    times: ArrayLike,
    window: ArrayLike,
    rate_prior: Gamma,
    n_draws: int,
    *,
    mean_changes: float = 3.0,
    max_changes: int = 30,
    start: ArrayLike = (),
    n_warmup: int = 1000,
    thin: int = 1,
    prior_only: bool = False,
    rng: int | np.random.Generator = 0,
) -> ChangePointChain:
    """Draw from the posterior of a rate that is constant between unknown change points.

    One sweep redraws the rates, tries to shift one change point, and tries a birth or a death.
    This is one chain, with no diagnostics: run several from different starts, and compare them.

    Parameters
    ----------
    times : array_like, shape (n,)
        When the events happened, as numbers in any order. Ties are allowed.
    window : (float, float)
        When observation began and ended. Time without events is evidence too.
    rate_prior : Gamma
        The prior of each segment's rate, in events per unit of `times`, with shape 0.1 or more.
        A vaguer one favours fewer changes.
    n_draws : int
        At most a million.
    mean_changes : float
        The number of changes k has a Poisson prior with this mean, cut off at `max_changes`.
        Given k, the changes are the even-numbered of 2k + 1 sorted uniform points.
    max_changes : int
        At most 1,000. If draws reach it, the cut-off is affecting the answer.
    start : array_like
        The change points to start from; by default none.
    n_warmup : int
        Sweeps to discard first.
    thin : int
        Sweeps for each draw that is kept.
    prior_only : bool
        Leave out the likelihood, so that the draws follow the prior. Empty `times` would not
        do that: they say that nothing happened.
    rng : int or numpy.random.Generator

    Examples
    --------
    Ten events a day for ten days, and then one a day:

    >>> times = np.r_[np.arange(0, 10, 0.1), np.arange(10, 20)]
    >>> chain = sample_change_points(times, (0, 20), Gamma(1, 0.2), 2000, mean_changes=1)
    >>> int(chain.probabilities.argmax())
    1
    >>> chain.rate_at([5, 15]).mean(axis=0).round()
    array([10.,  1.])
    """
    begin, end = _window(window)
    times = _within(times, (begin, end), "times")
    n_draws = inputs.count(n_draws, "n_draws", least=1, most=MAX_DRAWS)
    n_warmup = inputs.count(n_warmup, "n_warmup")
    thin = inputs.count(thin, "thin", least=1, most=10**8 // n_draws)
    max_changes = inputs.count(max_changes, "max_changes", most=MAX_CHANGES)
    sampler = _Sampler(
        times - begin,
        _edges(start, (begin, end), max_changes),
        _checked(rate_prior),
        inputs.positive(mean_changes, "mean_changes"),
        max_changes,
        prior_only,
        np.random.default_rng(rng),
    )

    for _ in range(n_warmup):
        sampler.sweep()
    n_changes, positions, rates, jumps = [], [], [], 0
    for _ in range(n_draws):
        for _ in range(thin):
            jumps += sampler.sweep()
        n_changes.append(len(sampler.rates) - 1)
        positions.extend(sampler.edges[1:-1])
        rates.extend(sampler.rates)

    k = np.array(n_changes)
    return ChangePointChain(
        (begin, end), k, begin + _rows(positions, k), _rows(rates, k + 1), jumps / (n_draws * thin)
    )


def _split(rate: float, u: float, share: float) -> tuple[float, float]:
    """Two rates in the ratio u : 1 − u. The first has `share` of the segment's length."""
    ratio = (1 - u) / u
    first = rate / ratio ** (1 - share)
    return first, first * ratio


def _merge(first: float, second: float, share: float) -> float:
    """The weighted geometric mean, which undoes `_split`."""
    return first**share * second ** (1 - share)


def _log_jacobian(rate: float, first: float, second: float) -> float:
    """log |∂(first, second) / ∂(rate, u)|, for `_split`."""
    return 2 * log(first + second) - log(rate)


class _Sampler:
    """The current step function, and the moves that change it.

    Segment j runs from ``edges[j]`` to ``edges[j + 1]`` and has ``rates[j]``; time starts at 0.
    ``before[j]`` is the number of events before ``edges[j]``, so no move has to visit the events.
    A move touches two or three numbers, and for so few, lists and floats are quicker than arrays.
    """

    def __init__(
        self,
        times: Array,
        edges: list[float],
        rate_prior: Gamma,
        mean_changes: float,
        max_changes: int,
        prior_only: bool,
        rng: np.random.Generator,
    ) -> None:
        self.edges, self.length, self.max_changes = edges, edges[-1], max_changes
        self.rates: list[float] = []  # each sweep begins by drawing them
        self.uniform, self.gamma = _uniforms(rng).__next__, rng.standard_gamma
        self.a, self.b = rate_prior.shape, rate_prior.rate
        self.log_gamma_constant = self.a * log(self.b) - lgamma(self.a)

        self.times: list[float] = [] if prior_only else np.sort(times).tolist()
        self.fraction_observed = 0.0 if prior_only else 1.0
        self.before = [bisect_left(self.times, edge) for edge in edges[:-1]] + [len(self.times)]

        # The factors of a birth's acceptance ratio that depend only on k.
        k = np.arange(max_changes)
        log_prior_of_k = log(mean_changes) - np.log(k + 1)
        log_prior_of_positions = np.log((2 * k + 2) * (2 * k + 3)) - 2 * log(self.length)
        log_proposal = log(self.length) - np.log(k + 1)
        self.log_birth_factor = (log_prior_of_k + log_prior_of_positions + log_proposal).tolist()

    def sweep(self) -> bool:
        """Make one move of each kind, and say whether a birth or death was accepted."""
        self.draw_rates()
        self.shift()
        return self.birth() if self.uniform() < 0.5 else self.death()

    def draw_rates(self) -> None:
        """A Gibbs step: given the edges, each segment is a Gamma–Poisson model."""
        edges, before = self.edges, self.before
        self.rates = [
            self.gamma(self.a + before[j + 1] - before[j])
            / (self.b + self.fraction_observed * (edges[j + 1] - edges[j]))
            for j in range(len(edges) - 1)
        ]

    def shift(self) -> None:
        """A Metropolis step: propose to put one change point anywhere between its neighbours."""
        if (k := len(self.rates) - 1) == 0:
            return
        j = int(k * self.uniform())
        left, old, right = self.edges[j : j + 3]
        first, second = self.rates[j : j + 2]
        new = left + (right - left) * self.uniform()
        if not left < new < right:  # possible only by rounding
            return
        before_new = bisect_left(self.times, new)
        # The first segment gains these events and this time, and the second loses them.
        events, time = before_new - self.before[j + 1], self.fraction_observed * (new - old)
        log_likelihood_ratio = events * log(first / second) - time * (first - second)
        log_prior_ratio = log((new - left) / (old - left) * (right - new) / (right - old))
        if self.accept(log_likelihood_ratio + log_prior_ratio):
            self.edges[j + 1], self.before[j + 1] = new, before_new

    def birth(self) -> bool:
        """Propose to cut a segment in two at a uniform time."""
        k = len(self.rates) - 1
        cut, u = self.length * self.uniform(), self.uniform()
        j = bisect_right(self.edges, cut, hi=k + 1) - 1
        left, right, rate = self.edges[j], self.edges[j + 1], self.rates[j]
        if k == self.max_changes or not left < cut < right or u == 0:
            return False
        first, second = _split(rate, u, (cut - left) / (right - left))
        before_cut = bisect_left(self.times, cut)
        one = (before_cut - self.before[j], cut - left, first)
        two = (self.before[j + 1] - before_cut, right - cut, second)
        if not self.accept(self.log_birth_ratio(k, rate, one, two)):
            return False
        self.edges.insert(j + 1, cut)
        self.before.insert(j + 1, before_cut)
        self.rates[j : j + 1] = first, second
        return True

    def death(self) -> bool:
        """Propose to remove a change point. Its ratio is one over that of the reverse birth."""
        if (k := len(self.rates) - 1) == 0:
            return False
        j = int(k * self.uniform())
        left, cut, right = self.edges[j : j + 3]
        first, second = self.rates[j : j + 2]
        rate = _merge(first, second, (cut - left) / (right - left))
        one = (self.before[j + 1] - self.before[j], cut - left, first)
        two = (self.before[j + 2] - self.before[j + 1], right - cut, second)
        if not self.accept(-self.log_birth_ratio(k - 1, rate, one, two)):
            return False
        del self.edges[j + 1], self.before[j + 1]
        self.rates[j : j + 2] = [rate]
        return True

    def log_birth_ratio(self, k: int, rate: float, one: _Segment, two: _Segment) -> float:
        """The log acceptance ratio for going from k changes to k + 1, by splitting `rate`."""
        (events_1, length_1, first), (events_2, length_2, second) = one, two
        return (
            self.log_birth_factor[k]
            + self.log_segment(events_1, length_1, first)
            + self.log_segment(events_2, length_2, second)
            - self.log_segment(events_1 + events_2, length_1 + length_2, rate)
            + _log_jacobian(rate, first, second)
        )

    def log_segment(self, events: int, length: float, rate: float) -> float:
        """The log of a segment's factor in the posterior: length × rate's prior × likelihood."""
        a, b = self.a + events, self.b + self.fraction_observed * length
        return log(length) + self.log_gamma_constant + (a - 1) * log(rate) - b * rate

    def accept(self, log_ratio: float) -> bool:
        return log_ratio >= 0 or self.uniform() < exp(log_ratio)


def _uniforms(rng: np.random.Generator) -> Iterator[float]:
    """An endless supply. Drawing them in blocks is several times quicker than one by one."""
    while True:
        yield from rng.random(256).tolist()


def _window(window: ArrayLike) -> tuple[float, float]:
    ends = inputs.vector(window, "window").tolist()
    if len(ends) != 2 or not 0 < ends[1] - ends[0] < np.inf:
        raise ValueError("window must be two numbers: when observation began, and later, its end")
    return ends[0], ends[1]


def _within(times: ArrayLike, window: tuple[float, float], name: str) -> Array:
    times = inputs.vector(times, name)
    if (outside := times[(times < window[0]) | (times > window[1])]).size:
        raise ValueError(f"{name} must lie in the window {window}, but contains {outside[0]}")
    return times


def _edges(start: ArrayLike, window: tuple[float, float], max_changes: int) -> list[float]:
    """The starting change points between the window's ends, measured from its beginning."""
    changes = np.sort(_within(start, window, "start"))
    if len(changes) > max_changes:
        raise ValueError(f"start has {len(changes)} changes, but max_changes is {max_changes}")
    edges = np.r_[window[0], changes, window[1]] - window[0]
    if (np.diff(edges) == 0).any():
        raise ValueError("start's change points must differ from each other and the window's ends")
    return edges.tolist()


def _checked(rate_prior: Gamma) -> Gamma:
    if not isinstance(rate_prior, Gamma):
        raise ValueError(f"rate_prior must be a Gamma(shape, rate), not {rate_prior!r}")
    if rate_prior.shape < MIN_SHAPE or rate_prior.rate <= 0:
        raise ValueError(
            f"rate_prior must be proper, with a shape of {MIN_SHAPE} or more: how vague it is "
            "decides how many changes are found"
        )
    return rate_prior


def _rows(values: list[float], lengths: NDArray[np.int64]) -> Array:
    """`values` dealt into rows of the given lengths, each filled up with NaN."""
    table = np.full((len(lengths), lengths.max()), np.nan)
    table[np.arange(lengths.max()) < lengths[:, None]] = values
    return table
