"""Expected results that are random: independent or weighted draws, a chain, a noisy estimate.

Each stands where an expected value would, in an example or as what a reference returns. No error
bar is ever wider than the problem's author allows, so an erratic answer gains nothing by it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib.checks.dependence import follows_the_last, often_stays, repeats_a_run, repeats_pairs
from course_lib.checks.quantities import Array, Fault, Feature
from course_lib.checks.targets import Target

#: A result fails if correct draws would stray so far with less than this probability.
LEVEL = 1e-8
_FEWEST_EFFECTIVE = 100
_BATCHES = 50


class RandomResult(ABC):
    """What a random result should be like."""

    def fault(self, got: Any) -> Fault | None:
        """What is wrong with `got`, if anything."""
        try:
            with np.errstate(all="ignore"):
                self._examine(got)
        except _Wrong as wrong:
            return Fault(*wrong.args)
        return None

    @abstractmethod
    def _examine(self, got: Any) -> None:
        """Raise `_Wrong` at the first fault."""


class _Wrong(Exception):
    """Takes the hint and the detail of a `Fault`."""


@dataclass(frozen=True)
class _Summary:
    """A feature's averages over a sample, and how many independent draws they are worth."""

    feature: Feature
    averages: Array
    size: float


class Draws(RandomResult):
    """At least `n` independent draws from `target`, of shape (n,) or (n, dimensions).

    They may be sorted, grouped, stratified, or in antithetic pairs. Values may repeat, as on a
    grid. Unless `effective` is given, a long run of them may not, and draws from a continuous
    target may not often stay where they are, as a chain's do when it rejects a proposal.

    Parameters
    ----------
    target
        A SciPy distribution, a CDF, a dictionary from values to probabilities, or an array of
        independent reference draws. Or a list of `Quantity` and `Expectation`, with or without
        one of those.
    n : int
    effective : float, optional
        How many independent draws they are worth, if fewer than `n`, as after resampling.
    strict : bool
        Whether there must be exactly `n`, in the order in which they were drawn. Only then can a
        chain that always moves be told from grouped draws. It needs a continuous target.

    Examples
    --------
    >>> die = Draws(dict.fromkeys(range(1, 7), 1 / 6), n=6000)
    >>> rng = np.random.default_rng(0)
    >>> print(die.fault(rng.integers(1, 7, size=6000)))
    None
    >>> die.fault(rng.integers(1, 6, size=6000)).hint
    'The distribution of your draws is off, by more than chance can explain.'
    """

    def __init__(
        self, target: Any, n: int, *, effective: float | None = None, strict: bool = False
    ) -> None:
        self._target, self._n, self._effective = Target.of(target), n, effective
        self._strict = strict
        if strict and (effective or not any(f.is_continuous for f in self._target.features)):
            raise ValueError("strict needs a continuous target, and no effective")
        if not _FEWEST_EFFECTIVE <= (n if effective is None else effective) <= n:
            raise ValueError(f"n and effective must be at least {_FEWEST_EFFECTIVE}, and n no less")

    def __repr__(self) -> str:
        return f"{self._n:,} random draws"

    def p_value(self, got: Any) -> float:
        """A bound on the chance that correct draws stray as far as `got`; 0 if it is malformed."""
        try:
            return min(1, *(chance for chance, _, _ in self._chances(got)))
        except _Wrong:
            return 0

    def _examine(self, got: Any) -> None:
        for chance, summary, worst in self._chances(got):
            if not chance >= LEVEL:
                fault = summary.feature.fault(summary.averages, worst)
                raise _Wrong(fault.hint, fault.detail)

    def _chances(self, got: Any) -> Iterator[tuple[float, _Summary, int]]:
        """For each feature, the chance of its worst average, allowing for how many we look at."""
        both_ways = 2 * sum(len(feature.truth) for feature in self._target.features)
        for summary in self._summaries(got):
            surprise = summary.feature.surprise(summary.averages, summary.size)
            yield both_ways * float(np.exp(-surprise.max())), summary, int(surprise.argmax())

    def _summaries(self, got: Any) -> Iterator[_Summary]:
        draws = self._draws(got)
        yield from self._independent(draws, None)
        if self._effective is not None:
            return
        if repeats_a_run(draws):
            raise _Wrong(
                "A whole run of your draws comes again, so they are not independent. Do you set "
                "a seed inside a loop, or use the same random numbers twice?"
            )
        # Whole numbers that are grouped by value stay where they are too.
        if any(feature.is_continuous for feature in self._target.features) and often_stays(draws):
            raise _Wrong(
                "Many of your draws repeat the one before, so they are not independent. Do you "
                "record the last value again when a proposal is rejected, as a Markov chain does?"
            )
        if self._strict and follows_the_last(draws):
            raise _Wrong(
                "Each of your draws depends on the one before. Do you start from the last value, "
                "as a Markov chain does, or put the draws in another order?"
            )
        if self._strict and repeats_pairs(draws):
            raise _Wrong(
                "Many of your draws come again in the same order, so they are not independent. Do "
                "you set a seed inside a loop, or use the same random numbers twice?"
            )

    def _independent(self, draws: Array, weights: Array | None) -> Iterator[_Summary]:
        # An antithetic pair may be worth no more than one draw.
        size = (self._effective or len(draws)) / 2
        for feature in self._target.features:
            averages = feature.averages(_values(feature, draws)[None], weights)[0]
            yield _Summary(feature, averages, size)

    def _draws(self, got: Any) -> Array:
        draws, columns = _numbers(got), self._target.columns
        found = draws.shape[1] if draws.ndim == 2 else 1
        shape = f"Their shape is {draws.shape}."
        if draws.ndim not in (1, 2) or found != (columns or found):
            raise _Wrong("The draws have the wrong shape. Each should be one row.", shape)
        if len(draws) < self._n:
            raise _Wrong(self._too_few(), f"There are {len(draws):,}.")
        if self._strict and len(draws) > self._n:
            raise _Wrong("There are more draws than the question asks for.", shape)
        if (draws == draws[0]).all():
            raise _Wrong("All your draws are the same.")
        return draws

    def _too_few(self) -> str:
        return "There are fewer draws than the question asks for."


class WeightedDraws(Draws):
    """A tuple of at least `n` draws and their weights, which need not add up to 1.

    Parameters
    ----------
    target, n
        As for `Draws`.
    effective : float
        How many independent draws they are worth at least. For importance sampling from q, take
        `n` over the largest value of p / q.
    log : bool
        Whether the answer returns the logarithms of the weights.
    """

    def __init__(self, target: Any, n: int, *, effective: float, log: bool = False) -> None:
        super().__init__(target, n, effective=effective)
        self._log = log

    def __repr__(self) -> str:
        return f"{self._n:,} random draws, and their {'log ' if self._log else ''}weights"

    def _summaries(self, got: Any) -> Iterator[_Summary]:
        if not isinstance(got, tuple | list) or len(got) != 2:
            raise _Wrong("The question asks for a tuple of the draws and their weights.")
        draws, weights = self._draws(got[0]), _numbers(got[1], finite=False)
        if weights.shape != (len(draws),):
            raise _Wrong("There should be one weight for each draw.")
        if self._log:
            weights = np.exp(weights - weights.max())
        if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
            raise _Wrong("The weights must be finite, none negative and not all 0.")
        weights = weights / weights.max()
        counted = weights > 0  # the others may lie outside the target's support
        return self._independent(draws[counted], weights[counted] / weights.sum())


class Chain(Draws):
    """At least `n` successive states of a Markov chain whose stationary distribution is `target`.

    The first tenth is dropped as warm-up. The effective sample size is estimated from the rest.

    Parameters
    ----------
    target, n
        As for `Draws`.
    rejects : bool
        Whether a correct chain often stays where it is, as Metropolis's does and Gibbs's does not.
        Leaving out those repeats may hardly change the distribution, so it is looked for directly.
    effective : float
        A chain whose effective sample size is below this fails. A correct one should have at
        least three times as much.
    """

    def __init__(self, target: Any, n: int, *, rejects: bool, effective: float = 125) -> None:
        super().__init__(target, n, effective=effective)
        if n < 4 * effective:
            raise ValueError("n must be at least four times effective, or correct chains will fail")
        self._rejects, self._least = rejects, effective

    def __repr__(self) -> str:
        return f"a random chain of {self._n:,} states"

    def effective_size(self, got: Any) -> float:
        """The estimate that is compared with `effective`. Use it to choose that."""
        kept = _after_warm_up(_numbers(got))
        estimates = [(feature, *_batch_means(feature, kept)) for feature in self._target.features]
        return float(min(sizes[f.bulk(averages)].min() for f, averages, sizes in estimates))

    def _summaries(self, got: Any) -> Iterator[_Summary]:
        kept = _after_warm_up(self._draws(got))
        if self._rejects and not (kept[1:] == kept[:-1]).any():
            raise _Wrong(
                "Your chain never stays where it is. Some proposals should be rejected, and the "
                "present state then counts again."
            )
        if (kept == kept[0]).all():
            raise _Wrong("Your chain gets stuck, and never moves again.")
        estimates = [(feature, *_batch_means(feature, kept)) for feature in self._target.features]
        for feature, averages, sizes in estimates:
            if sizes[feature.bulk(averages)].min() < self._least:
                raise _Wrong(
                    "Your chain mixes too slowly: it drifts, or stays in one region for too long. "
                    "Check the size of its steps, and the rule for accepting them.",
                    f"Its effective sample size is below {self._least:,.0f}.",
                )
        for feature, averages, sizes in estimates:
            # A tail that was seldom visited looks better mixed than it is, so take the worst.
            yield _Summary(feature, averages, max(sizes.min(), self._least))

    def _too_few(self) -> str:
        rejected = " A step counts even if its proposal is rejected." if self._rejects else ""
        return f"The chain is shorter than the question asks for.{rejected}"


class NoisyEstimate(RandomResult):
    """A number, or an array, within seven standard errors of `value`.

    Parameters
    ----------
    value : float or array
        The exact result.
    standard_error : float or array
        That of the noisiest correct method. Its estimates should be roughly Gaussian.

    Examples
    --------
    >>> NoisyEstimate(np.pi, standard_error=0.016).fault(0.79).detail
    'On this input it is too low.'
    """

    def __init__(self, value: ArrayLike, standard_error: ArrayLike) -> None:
        self._value, self._error = (
            array.squeeze() for array in np.broadcast_arrays(value, standard_error)
        )
        if not (np.isfinite([self._value, self._error]).all() and (self._error > 0).all()):
            raise ValueError("value must be finite, and standard_error positive and finite")

    def __repr__(self) -> str:
        value, margin = (
            np.array2string(array, separator=", ", formatter={"all": form.format})
            for array, form in [(self._value, "{:.5g}"), (7 * self._error, "{:.2g}")]
        )
        return f"{value} ± {margin}"

    def _examine(self, got: Any) -> None:
        estimate = _numbers(got).squeeze()
        if estimate.shape != self._value.shape:
            raise _Wrong("The result has the wrong shape.")
        errors = (estimate - self._value) / self._error
        if abs(errors).max() > 7:
            how = "high" if errors.min() > 0 else "low" if errors.max() < 0 else ""
            raise _Wrong(
                "Your estimate is off, by more than chance can explain.",
                f"On this input it is too {how}." if how else "",
            )


def _numbers(got: Any, *, finite: bool = True) -> Array:
    """`got` as an array. A single column counts as a vector."""
    try:
        array = np.asarray(got)
        if got is None or array.dtype.kind not in "biufO":
            raise TypeError
        array = array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise _Wrong("The result should be a real number or an array of them.") from None
    if finite and not np.isfinite(array).all():
        raise _Wrong("The result holds NaN or infinity. Look for overflow, log(0) or 0 / 0.")
    return array[:, 0] if array.shape[1:] == (1,) else array


def _values(feature: Feature, draws: Array) -> Array:
    try:
        values = feature.values(draws)
    except (TypeError, ValueError, LookupError, ArithmeticError):
        raise _Wrong(f"Your result has a shape or values for which {feature.name} fails.") from None
    if not feature.allows(values):
        raise _Wrong("Some of your draws have values that the target rules out.")
    return values


def _after_warm_up(chain: Array) -> Array:
    """The last nine tenths, less the few that would not fill a batch."""
    return chain[-(len(chain) * 9 // 10 // _BATCHES * _BATCHES) :]


def _batch_means(feature: Feature, chain: Array) -> tuple[Array, Array]:
    """The feature's averages, and the effective sample size of each (Geyer 1992, section 3.2).

    This cannot use the library's own estimate, which the sandbox withholds from a student's check.
    """
    values = _values(feature, chain)
    by_batch = feature.averages(values.reshape(_BATCHES, -1))
    averages = by_batch.mean(axis=0)
    squared_error = by_batch.var(axis=0, ddof=1) / _BATCHES
    sizes = np.full(len(averages), float(len(chain)))
    np.divide(feature.variances(values, averages), squared_error, sizes, where=squared_error > 0)
    return averages, np.minimum(sizes, len(chain))
