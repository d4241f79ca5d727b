"""The warning that comes with doubtful draws."""


class SamplingWarning(UserWarning):
    """A diagnostic says that some draws, or an estimate made from them, cannot be trusted."""
