"""What the oldest NumPy, SciPy and Matplotlib that the course allows have, and newer ones lack.

The lists come from comparing NumPy 2.0, SciPy 1.13 and Matplotlib 3.9 with 2.4, 1.17 and 3.11.
"""

import ast
import linecache
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from types import FrameType, TracebackType
from typing import Any

import numpy as np

#: By the module or the class that had them.
_NAMES = {
    "numpy": "in1d trapz",
    "numpy.ndarray": "tostring",
    "scipy.integrate": "AccuracyWarning cumtrapz quadrature romberg simps trapz",
    "scipy.linalg": "kron",
    "scipy.misc": "ascent central_diff_weights derivative electrocardiogram face",
    "scipy.signal": "cascade cmplx_sort cwt daub morlet morlet2 qmf ricker",
    "scipy.spatial.distance": "kulczynski1 sokalmichener",
    "scipy.special": "btdtr btdtri clpmn lpmn lpn sph_harm",
    "scipy.stats": "find_repeats rvs_ratio_uniforms trapz",
    "csr_matrix": "A H",
    "matplotlib.pyplot": "plot_date",
    "Axes": "plot_date",
}
#: Keyword arguments, by the functions that took them.
_KEYWORDS = {
    "percentile quantile nanpercentile nanquantile": "interpolation",
    "corrcoef": "bias ddof",
    "reshape": "newshape",
    "comb": "legacy",
    "eigh eigvalsh": "eigvals turbo",
    "pinv": "cond rcond",
    "simpson": "even",
    "kendalltau": "initial_lexsort",
    "ttest_ind": "permutations random_state",
    "bicg bicgstab cg cgs gcrotmk gmres lgmres minres qmr tfqmr": "tol",
}
_SEVERAL = " (this one does not have just one element)"
_CONVERSION = re.compile(
    r"(?m)(only 0-dimensional arrays can be converted to Python scalars"
    r"|setting an array element with a sequence\.)$"
)
_MESSAGES = {
    _CONVERSION.pattern: "an array of one element as a number",
    r"Calling np\.sum\(generator\)": "np.sum of a generator",
    r"Calling nonzero on 0d arrays": "nonzero of a number",
    r"The truth value of an empty array": "an empty array as a condition",
}
ADVICE = (
    "! Your code uses something that is deprecated, as the warning above says. The grader's "
    "packages may be newer than yours, and no longer have it, so replace it."
)


def named(message: str) -> str:
    """The removed thing that this error's message is about, in our own words, or ""."""
    return next((name for pattern, name in _patterns() if re.search(pattern, message)), "")


def _patterns() -> Iterator[tuple[str, str]]:
    yield from _MESSAGES.items()
    for owner, names in _NAMES.items():
        for name in names.split():
            lacks = f"'{owner}' (object )?has no attribute '{name}'|name '{name}' from '{owner}'"
            yield lacks, f"{owner}.{name}"
    for functions, keywords in _KEYWORDS.items():
        for function in functions.split():
            for keyword in keywords.split():
                refused = rf"\b{function}\(\) got an unexpected keyword argument '{keyword}'"
                yield refused, f"{function}({keyword}=...)"


def remark_on(error: BaseException, home: Mapping[str, Any] | None) -> str:
    """What to add to the message if no version of NumPy would take the array for a number.

    NumPy words the error alike for one element and for many. So what a function whose globals are
    `home` tried to convert is worked out again.
    """
    with suppress(Exception):
        if _CONVERSION.match(str(error)):
            step: Any = error.__traceback__
            while step.tb_next:
                step = step.tb_next
            frame: FrameType = step.tb_frame
            if frame.f_globals is home and frame.f_code.co_name != "<module>":
                names = dict(frame.f_globals) | dict(frame.f_locals)
                values = [eval(ast.unparse(part), names) for part in _converted(step)]
                sizes = {np.size(value) for value in values if np.ndim(value)}
                if sizes and 1 not in sizes:
                    return _SEVERAL
    return ""


def _converted(step: TracebackType) -> list[ast.expr]:
    """The arguments of the call that failed there, or the value that was being assigned."""
    code = step.tb_frame.f_code
    place = next(islice(code.co_positions(), step.tb_lasti // 2, None))

    def is_there(node: ast.expr) -> bool:
        return (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset) == place

    for node in ast.walk(ast.parse("".join(linecache.getlines(code.co_filename)))):
        match node:
            case ast.Call(ast.Name() | ast.Attribute(ast.Name("math")), arguments):
                if is_there(node):
                    return arguments
            case ast.Assign([ast.Subscript() as target], value) | ast.AugAssign(target, _, value):
                if is_there(target):
                    return [value]
    return []


@contextmanager
def noticing() -> Iterator[list[str]]:
    """Lists the deprecations that are shown within this, but for those of installed code."""
    noticed, show = [], warnings.showwarning

    def note(message: Any, category: type[Warning], filename: str, *rest: Any) -> None:
        is_deprecation = issubclass(category, DeprecationWarning | FutureWarning)
        if is_deprecation and "-packages" not in filename:
            noticed.append(str(message))
        show(message, category, filename, *rest)

    with warnings.catch_warnings():
        warnings.showwarning = note  # type: ignore[assignment]
        yield noticed
