"""Interval arithmetic as C# does it: the least and the most that a number can be."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Interval:
    """The range of a number. An end that is not known is infinite."""

    low: float = -math.inf
    high: float = math.inf
    # False only where the number is surely a `float` or a `double`, whose division keeps the fraction.
    may_be_whole: bool = True
    # True only where it is surely of an integer type.
    is_whole: bool = False

    def __neg__(self) -> "Interval":
        return replace(self, low=-self.high, high=-self.low)

    def __abs__(self) -> "Interval":
        return replace(self, low=max(0, self.low, -self.high), high=max(-self.low, self.high))

    def __add__(self, other: "Interval") -> "Interval":
        return _result(self.low + other.low, self.high + other.high, self, other)

    def __sub__(self, other: "Interval") -> "Interval":
        return self + -other

    def __mul__(self, other: "Interval") -> "Interval":
        products = [_product(own, theirs) for own in (self.low, self.high) for theirs in (other.low, other.high)]
        return _result(min(products), max(products), self, other)

    def __truediv__(self, other: "Interval") -> "Interval":
        if other.low < 0 < other.high or other.low == other.high == 0:
            return _result(-math.inf, math.inf, self, other)
        if other.high <= 0:
            return -(self / -other)
        quotients = [_quotient(own, theirs) for own in (self.low, self.high) for theirs in (other.low, other.high)]
        exact = _result(min(quotients), max(quotients), self, other)
        if exact.is_whole:
            return exact.as_whole()
        return hull([exact, exact.as_whole()]).typed_like(exact) if exact.may_be_whole else exact

    def as_real(self) -> "Interval":
        return real(self.low, self.high)

    def as_whole(self) -> "Interval":
        """The range after a cast to `int`, which rounds towards zero."""
        low, high = (math.trunc(end) if math.isfinite(end) else end for end in (self.low, self.high))
        return whole(low, high)

    def typed_like(self, other: "Interval") -> "Interval":
        return replace(other, low=self.low, high=self.high)


def real(low: float = -math.inf, high: float = math.inf) -> Interval:
    return Interval(low, high, may_be_whole=False)


def whole(low: float = -math.inf, high: float = math.inf) -> Interval:
    return Interval(low, high, is_whole=True)


def hull(intervals: Iterable[Interval]) -> Interval:
    """The range of a number that is any one of these. Unknown if there are none."""
    ranges = list(intervals)
    if not ranges:
        return Interval()
    return _result(min(each.low for each in ranges), max(each.high for each in ranges), *ranges)


def least(*ranges: Interval) -> Interval:
    return _result(min(each.low for each in ranges), min(each.high for each in ranges), *ranges)


def most(*ranges: Interval) -> Interval:
    return _result(max(each.low for each in ranges), max(each.high for each in ranges), *ranges)


def clamped(value: Interval, lower: Interval, upper: Interval) -> Interval:
    """The range of `Mathf.Clamp`, which gives one of its limits if they are the wrong way round."""
    inside = least(most(value, lower), upper)
    return inside if lower.high <= upper.low else hull([inside, lower, upper])


def interpolated(start: Interval, end: Interval, _share: Interval) -> Interval:
    """The range of `Mathf.Lerp`, which never leaves its two ends."""
    return hull([start, end]).as_real()


def exponential(power: Interval) -> Interval:
    # A larger power would overflow.
    return real(math.exp(min(power.low, 80)), math.exp(power.high) if power.high < 80 else math.inf)


def root(value: Interval) -> Interval:
    return real(math.sqrt(max(0, value.low)), math.sqrt(max(0, value.high)))


def raised(base: Interval, power: Interval) -> Interval:
    """The range of `Mathf.Pow`, for a square, and for a base that is not negative."""
    if power.low == power.high == 2:
        return (abs(base) * abs(base)).as_real()
    if base.low < 0:
        return real()
    return real(0, 1 if base.high <= 1 and power.low >= 0 else math.inf)


def _result(low: float, high: float, *operands: Interval) -> Interval:
    """A range with the type that C# gives a result: whole only if every operand is."""
    return Interval(
        low=low,
        high=high,
        may_be_whole=all(operand.may_be_whole for operand in operands),
        is_whole=all(operand.is_whole for operand in operands),
    )


def _product(one: float, other: float) -> float:
    """A product of two ends. An infinite end stands for a large number, so zero times it is zero."""
    return one * other if one and other else 0


def _quotient(dividend: float, divisor: float) -> float:
    """A quotient of two ends, where the divisor is not negative."""
    if not dividend or math.isinf(dividend):
        return dividend
    return dividend / divisor if divisor else math.copysign(math.inf, dividend)
