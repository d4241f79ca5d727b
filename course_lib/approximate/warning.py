"""The warning that comes with a doubtful fit."""


class ConvergenceWarning(UserWarning):
    """An iteration stopped before it had converged, or its result failed a diagnostic."""
