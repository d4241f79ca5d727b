"""Players' skills, from who beat whom: the book's sections 23.3 and 23.5.

Each skill has the prior N(0, prior_variance), and player i beats j with probability Φ(sᵢ − sⱼ).

References: Thurstone (1927); Herbrich, Minka and Graepel (2007).
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg
from scipy.special import ndtr

from course_lib._numerics import inputs
from course_lib._numerics.inputs import Array
from course_lib.approximate import probit
from course_lib.approximate.propagation import MAX_SWEEPS, checked_settings, propagate

MAX_PLAYERS = 5000
MAX_GAMES_TIMES_PLAYERS = 50_000_000


@dataclass(frozen=True, eq=False)
class Ratings:
    """A Gaussian in place of the posterior of the players' skills.

    Attributes
    ----------
    players : tuple
        Their names, in the order of the arrays.
    mean, variance : ndarray of shape (players,)
    covariance : ndarray of shape (players, players), or None
        None after filtering, which treats the skills as independent.
    log_evidence : float
        An estimate of the log probability of the results, given who played whom.
    converged : bool
        Whether EP reached a fixed point. Filtering has nothing to iterate, so gives True.
    n_sweeps : int
        The number of passes through the games.
    """

    players: tuple[Any, ...]
    mean: Array
    variance: Array
    covariance: Array | None
    log_evidence: float
    converged: bool
    n_sweeps: int

    @property
    def std(self) -> Array:
        """The standard deviation of each skill."""
        return np.sqrt(self.variance)

    def win_probability(self, player: Hashable, opponent: Hashable) -> float:
        """The probability that `player` wins a new game against `opponent`."""
        for name in (player, opponent):
            if name not in self.players:
                raise ValueError(f"{name!r} has no rating; list newcomers in players")
        i, j = self.players.index(player), self.players.index(opponent)
        shared = 0 if self.covariance is None else self.covariance[i, j]
        variance = max(self.variance[i] + self.variance[j] - 2 * shared, 0)
        return float(ndtr((self.mean[i] - self.mean[j]) / np.sqrt(1 + variance)))


def filter_ratings(
    winners: Iterable[Hashable],
    losers: Iterable[Hashable],
    players: Iterable[Hashable] | None = None,
    *,
    prior_variance: float = 1.0,
) -> Ratings:
    """Rate players by assumed-density filtering, with an independent Gaussian for each skill.

    This is TrueSkill's update for two players, without draws or drift. A game takes the same time
    however many players there are, but the result depends on the order of the games. The
    parameters are those of `rate_players`.

    Examples
    --------
    >>> filter_ratings(winners=["A", "B"], losers=["B", "C"]).mean.round(2)
    array([ 0.46,  0.  , -0.59])
    """
    names, games = _numbered_games(winners, losers, players)
    mean = np.zeros(len(names))
    variance = np.full(len(names), _checked_variance(prior_variance))
    log_evidence = 0.0
    for winner, loser in games.tolist():
        lead = mean[winner] - mean[loser], variance[winner] + variance[loser]
        log_evidence += probit.log_normaliser(*lead)
        g, h = probit.slope_and_curvature(*lead)
        for player, sign in ((winner, 1), (loser, -1)):
            mean[player] += sign * variance[player] * g
            variance[player] -= variance[player] ** 2 * h
    return Ratings(names, mean, variance, None, float(log_evidence), converged=True, n_sweeps=1)


def rate_players(
    winners: Iterable[Hashable],
    losers: Iterable[Hashable],
    players: Iterable[Hashable] | None = None,
    *,
    prior_variance: float = 1.0,
    damping: float = 1.0,
    max_sweeps: int = MAX_SWEEPS,
) -> Ratings:
    """Rate players by expectation propagation, with one Gaussian for all the skills.

    A sweep takes time proportional to games × players². If EP does not converge, the result says
    so, and a `ConvergenceWarning` is issued.

    Parameters
    ----------
    winners, losers : sequences with a name or number for each game
    players : sequence, optional
        Everyone to be rated, in the order wanted. One who never played keeps the prior. By
        default they are those who played, sorted.
    prior_variance : float
        Of each skill, at most 10¹². With 1, the better of two random players wins 80% of games.
    damping : float
        The fraction of each site's update that is applied. With 1 there is no damping.
    max_sweeps : int
        The limit on passes through the games.

    Examples
    --------
    >>> ratings = rate_players(winners=["A", "B"], losers=["B", "C"])
    >>> ratings.players, round(ratings.win_probability("A", "C"), 2)
    (('A', 'B', 'C'), 0.78)
    """
    names, games = _numbered_games(winners, losers, players)
    scale = np.sqrt(_checked_variance(prior_variance))
    if len(names) > MAX_PLAYERS or len(games) * len(names) > MAX_GAMES_TIMES_PLAYERS:
        raise ValueError(
            f"the limits are {MAX_PLAYERS:,} players, and {MAX_GAMES_TIMES_PLAYERS:,} for games "
            "times players; filter_ratings has none"
        )
    # The skills are scale × w, with w ~ N(0, I). A row of A gives the winner's lead in one game.
    A = np.zeros((len(games), len(names)))
    np.put_along_axis(A, games, [scale, -scale], axis=1)
    ep = propagate(A, *checked_settings(damping, max_sweeps))

    root = scale * linalg.solve_triangular(ep.q.cholesky, np.eye(len(names)), lower=True)
    mean, covariance = ep.q.centre @ root, root.T @ root
    variance = np.diag(covariance).copy()
    return Ratings(
        names, mean, variance, covariance, ep.q.log_evidence(), ep.converged, ep.n_sweeps
    )


def _checked_variance(prior_variance: float) -> float:
    if (variance := inputs.positive(prior_variance, "prior_variance")) > 1e12:
        raise ValueError(f"prior_variance must be at most 1e12, not {variance:g}")
    return variance


def _numbered_games(winners: Any, losers: Any, players: Any) -> tuple[tuple[Any, ...], Any]:
    """The players' names, and a row for each game with the positions of its winner and loser."""
    winners, losers = _names(winners, "winners"), _names(losers, "losers")
    if len(winners) != len(losers):
        raise ValueError(f"winners has {len(winners)} names but losers has {len(losers)}")
    if players is None:
        try:
            players = sorted({*winners, *losers})
        except TypeError:
            raise ValueError("winners and losers must be all text or all numbers") from None
    players = _names(players, "players")
    position = {name: i for i, name in enumerate(players)}
    if len(position) < len(players):
        raise ValueError("players names someone twice")
    for winner, loser in zip(winners, losers):
        if winner == loser:
            raise ValueError(f"winners and losers both have {winner!r} for the same game")
        for name in (winner, loser):
            if name not in position:
                raise ValueError(f"{name!r} played, but is not in players")
    games = [(position[winner], position[loser]) for winner, loser in zip(winners, losers)]
    return tuple(players), np.array(games, dtype=int).reshape(-1, 2)


def _names(value: Any, argument: str) -> list[Any]:
    """A sequence or a column of names, as plain text or numbers."""
    array = np.array(value if hasattr(value, "shape") else _listed(value), dtype=object, ndmin=1)
    if array.shape[1:] not in [(), (1,)]:
        raise ValueError(f"{argument} must be one-dimensional, not of shape {array.shape}")
    names = [name.item() if isinstance(name, np.generic) else name for name in array.flat]
    for name in names:
        if not isinstance(name, str | int | float) or name != name:
            raise ValueError(f"{argument} must hold names or numbers, but contains {name!r}")
    return names


def _listed(value: Any) -> list[Any]:
    """Text or a number is one name."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
