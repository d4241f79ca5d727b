"""Standard test functions for optimisers. Each is to be minimised, and its minimum is known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Point = NDArray[np.float64]


@dataclass(frozen=True)
class Objective:
    f: Callable[[Point], float]
    bounds: list[tuple[float, float]]
    minimum: float
    budget: int
    noise: float = 0.0  # a standard deviation


def branin(x: Point) -> float:
    valley = x[1] - 5.1 / (4 * np.pi**2) * x[0] ** 2 + 5 / np.pi * x[0] - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10


def _wells(widths: list[list[float]], centres: list[list[int]]) -> Callable[[Point], float]:
    A, P, depths = np.array(widths), np.array(centres) / 1e4, np.array([1, 1.2, 3, 3.2])
    return lambda x: -depths @ np.exp(-np.sum(A * (x - P) ** 2, axis=1))


hartmann3 = _wells(
    [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
    [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
)
hartmann6 = _wells(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ],
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ],
)


def forrester(x: Point) -> float:
    return (6 * x[0] - 2) ** 2 * np.sin(12 * x[0] - 4)


def camel(x: Point) -> float:
    u, v = x
    return (4 - 2.1 * u**2 + u**4 / 3) * u**2 + u * v + (4 * v**2 - 4) * v**2


def goldstein_price(x: Point) -> float:
    u, v = x
    one = 1 + (u + v + 1) ** 2 * (19 - 14 * u + 3 * u**2 - 14 * v + 6 * u * v + 3 * v**2)
    return one * (
        30 + (2 * u - 3 * v) ** 2 * (18 - 32 * u + 12 * u**2 + 48 * v - 36 * u * v + 27 * v**2)
    )


def rosenbrock(x: Point) -> float:
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def styblinski_tang(x: Point) -> float:
    return np.sum(x**4 - 16 * x**2 + 5 * x) / 2


def levy(x: Point) -> float:
    w = 1 + (x - 1) / 4
    middle = np.sum((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2))
    return (
        np.sin(np.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
    )


def ackley(x: Point) -> float:
    return (
        20
        + np.e
        - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2)))
        - np.exp(np.mean(np.cos(2 * np.pi * x)))
    )


def bowl(x: Point) -> float:
    """A quadratic whose axes are not the inputs'."""
    return np.sum(np.cumsum(x - np.linspace(-0.6, 0.7, len(x))) ** 2)


def michalewicz(x: Point) -> float:
    return -np.sum(np.sin(x) * np.sin(np.arange(1, len(x) + 1) * x**2 / np.pi) ** 20)


def himmelblau(x: Point) -> float:
    return (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2


def mccormick(x: Point) -> float:
    return np.sin(x[0] + x[1]) + (x[0] - x[1]) ** 2 - 1.5 * x[0] + 2.5 * x[1] + 1


def griewank(x: Point) -> float:
    return 1 + x @ x / 4000 - np.prod(np.cos(x / np.sqrt(np.arange(1, len(x) + 1))))


def zakharov(x: Point) -> float:
    tilt = np.arange(1, len(x) + 1) @ x / 2
    return x @ x + tilt**2 + tilt**4


_BRANIN = (branin, [(-5.0, 10.0), (0.0, 15.0)], 5 / (4 * np.pi))
_HARTMANN3 = (hartmann3, [(0.0, 1.0)] * 3, -3.86277979)
_HARTMANN6 = (hartmann6, [(0.0, 1.0)] * 6, -3.32236802)

#: The defaults of `maximize` were chosen on these.
DEVELOPED_ON = {
    "Branin": Objective(*_BRANIN, 30),
    "Hartmann-6": Objective(*_HARTMANN6, 60),
    "Forrester": Objective(forrester, [(0, 1)], -6.02074006, 15),
    "six-hump camel": Objective(camel, [(-3, 3), (-2, 2)], -1.03162846, 30),
    "Goldstein–Price": Objective(goldstein_price, [(-2, 2)] * 2, 3, 40),
    "Hartmann-3": Objective(*_HARTMANN3, 30),
    "Rosenbrock-3": Objective(rosenbrock, [(-2, 2)] * 3, 0, 40),
    "Styblinski–Tang-3": Objective(styblinski_tang, [(-5, 5)] * 3, -117.4984972, 50),
    "Levy-4": Objective(levy, [(-10, 10)] * 4, 0, 50),
    "Ackley-3": Objective(ackley, [(-4, 7)] * 3, 0, 40),
    "bowl-8": Objective(bowl, [(-2, 2)] * 8, 0, 60),
    "Branin, noise 1": Objective(*_BRANIN, 40, noise=1),
    "Hartmann-3, noise 0.1": Objective(*_HARTMANN3, 40, noise=0.1),
}
#: These played no part in that choice.
HELD_OUT = {
    "Himmelblau": Objective(himmelblau, [(-5, 5)] * 2, 0, 30),
    "McCormick": Objective(mccormick, [(-1.5, 4), (-3, 4)], -1.91322296, 25),
    "Michalewicz-2": Objective(michalewicz, [(0, np.pi)] * 2, -1.80130342, 40),
    "Griewank-3": Objective(griewank, [(-3, 5)] * 3, 0, 40),
    "Zakharov-4": Objective(zakharov, [(-5, 10)] * 4, 0, 50),
    "Hartmann-6, noise 0.05": Objective(*_HARTMANN6, 60, noise=0.05),
}
