"""Small real data sets that ship with the library and need no network.

Each table comes as a new NumPy structured array: index it by column name to get a column, or
by a mask to get rows. ``pandas.DataFrame(table)`` turns it into a data frame.
"""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from course_lib.datasets.addresses import load_address_counts, load_addresses

__all__ = [
    "load_address_counts",
    "load_addresses",
    "load_anes96",
    "load_co2",
    "load_coal",
    "load_engel",
    "load_influenza",
    "load_nile",
    "load_penguins",
    "load_rat_tumours",
    "load_stackloss",
]


def load_penguins() -> NDArray[Any]:
    """The 333 Palmer penguins with complete records, out of 344.

    Collected by Kristen Gorman and the Palmer Station LTER Program; packaged by Allison Horst,
    Alison Hill and Kristen Gorman. CC0.

    Columns: ``species`` (Adelie, Chinstrap, Gentoo), ``island``, ``bill_length_mm``,
    ``bill_depth_mm``, ``flipper_length_mm``, ``body_mass_g``, ``sex`` (female, male), ``year``.

    Examples
    --------
    >>> penguins = load_penguins()
    >>> len(penguins[penguins["species"] == "Adelie"])
    146
    """
    return _load("penguins.csv")


def load_engel() -> NDArray[Any]:
    """Ernst Engel's budgets of 235 Belgian working-class households (1857). Public domain.

    Columns: ``income`` and ``food`` (spending on it), both in francs a year.

    Examples
    --------
    >>> load_engel()["income"].shape
    (235,)
    """
    return _load("engel.csv")


def load_anes96() -> NDArray[Any]:
    """944 respondents to the American National Election Study of 1996. Public domain.

    Columns: ``vote`` (expected: 0 Clinton, 1 Dole); ``own_politics``, ``clinton_politics`` and
    ``dole_politics`` (as the respondent places them, 1 extremely liberal to 7 extremely
    conservative); ``party`` (0 strong Democrat to 6 strong Republican); ``age``; ``education``
    (bands 1 to 7); ``income`` (bands 1 to 24); ``tv_news`` (times watched a week);
    ``population`` (of the home town, in thousands).

    Examples
    --------
    >>> int(load_anes96()["vote"].sum())
    393
    """
    return _load("anes96.csv")


def load_influenza() -> NDArray[Any]:
    """14 days of influenza at an English boarding school, from 22 January 1978.

    Of the 763 boys, 512 fell ill. The counts were read from a figure in the *British Medical
    Journal* (1978) by de Vries and others (2006), and differ slightly between sources.

    Columns: ``day`` (1 to 14), ``in_bed`` and ``convalescent`` (numbers of boys on that day).

    Examples
    --------
    >>> int(load_influenza()["in_bed"].max())
    298
    """
    return _load("influenza.csv")


def load_stackloss() -> NDArray[Any]:
    """21 days of a plant that oxidises ammonia, from K. A. Brownlee (1965). Public domain.

    Columns: ``stack_loss`` (ten times the percentage of ammonia that escapes), ``air_flow``,
    ``water_temperature`` and ``acid_concentration``.

    Examples
    --------
    >>> len(load_stackloss())
    21
    """
    return _load("stackloss.csv")


def load_co2() -> NDArray[Any]:
    """Carbon dioxide at Mauna Loa, Hawaii, in 521 months from 1958 to 2001. Public domain.

    Measured by C. D. Keeling and T. P. Whorf, Scripps Institution of Oceanography. Each value is
    the average of a month's weekly ones; five months have none, and are missing.

    Columns: ``year``, ``month`` (1 to 12) and ``co2``, in parts per million by volume.

    Examples
    --------
    >>> load_co2()[0].tolist()
    (1958, 3, 316.1)
    """
    return _load("co2.csv")


def load_rat_tumours() -> NDArray[Any]:
    """71 control groups of laboratory rats, from R. E. Tarone (1982). The last is the current one.

    As tabulated by Gelman et al. (2013), and copied from PyMC's examples under the MIT licence.

    Columns: ``tumours`` (how many rats developed one) and ``rats`` (the size of the group).

    Examples
    --------
    >>> load_rat_tumours()[-1].tolist()
    (4, 14)
    """
    return _load("rat_tumours.csv")


def load_nile() -> NDArray[Any]:
    """The yearly flow of the Nile at Aswan, 1871 to 1970, from G. W. Cobb (1978). Public domain.

    Columns: ``year`` and ``flow``, in units of 10⁸ cubic metres.

    Examples
    --------
    >>> load_nile()[0].tolist()
    (1871, 1120)
    """
    return _load("nile.csv")


def load_coal() -> NDArray[Any]:
    """The dates of 191 explosions that killed ten or more in British coal mines, 1851 to 1962.

    From R. G. Jarrett (1979), as distributed in R's package boot, whose licence is "Unlimited".

    One column, ``day``: 1 January 1851 is day 1, and the record ends on day 40,907, which is
    31 December 1962. Two of the explosions were on the same day.

    Examples
    --------
    >>> load_coal()["day"][:4].tolist()
    [74, 231, 354, 356]
    """
    return _load("coal.csv")


def _load(name: str) -> NDArray[Any]:
    return _read(name).copy()


@cache
def _read(name: str) -> NDArray[Any]:
    lines = (files(__name__) / name).read_text(encoding="utf-8").splitlines()
    complete = [line for line in lines if "NA" not in line.split(",")]
    return np.genfromtxt(complete, delimiter=",", names=True, dtype=None)
