"""Keeping one sensor's stamps in order."""

#: A stamp that falls back by more than this is not merely late: it is a stray, or the clock was set.
LATEST_NS = 500_000_000


class StampOrder:
    """Passes over stamps that repeat or fall back. Where two in a row agree that the clock was set, it follows them."""

    def __init__(self) -> None:
        self._before: float = float("-inf")
        self._last: float = float("-inf")
        self._stray: float = float("inf")
        self.passed_over = 0
        #: How often the clock was set back. Stamps from before and after cannot be compared.
        self.resets = 0

    def admits(self, stamp_ns: int) -> bool:
        """An admitted stamp may still be earlier than the last, with no reset: then it was the last that strayed."""
        stray, self._stray = self._stray, float("inf")
        if stamp_ns > self._last:
            self._before, self._last = self._last, stamp_ns
            return True
        if stamp_ns < self._last - LATEST_NS:
            if stamp_ns > max(self._before, 0):
                self._last = stamp_ns
                self.passed_over += 1
                return True
            if stamp_ns > stray > 0:
                self._before, self._last = stray, stamp_ns
                self.resets, self.passed_over = self.resets + 1, self.passed_over - 1
                return True
            self._stray = stamp_ns
        self.passed_over += 1
        return False
