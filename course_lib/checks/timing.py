"""Warning a student whose answer is so slow that the grader might stop it."""

import time

#: A third of the grader's usual limit, since its machine may be slower and its inputs larger.
SLOW_SECONDS = 3.0
SLOW = "Your function is slow:"  # how the warning begins


class Stopwatch:
    def __init__(self) -> None:
        self._clock, self._processor = time.perf_counter(), time.process_time()

    def warning(self) -> str:
        """What to say about the time since it was made, or "" if that is short."""
        # A busy machine adds to the first, and threads to the second. The grader counts neither.
        seconds = min(time.perf_counter() - self._clock, time.process_time() - self._processor)
        if seconds < SLOW_SECONDS:
            return ""
        return (
            f"{SLOW} these checks took {seconds:.0f} s. Hidden tests may take longer, and earn "
            "nothing if they pass the grader's time limit. Look for slow calls inside a loop, "
            "such as to scipy.stats."
        )
