"""Writes a value beside its bounds, so that the reader sees on which side of each it lies."""

from collections.abc import Callable

_ALL_DIGITS = 17  # they tell any two floats apart


def written(value: float, digits: int) -> str:
    """With that many significant digits, or all before the point."""
    return f"{value:.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def exactly(bound: float) -> str:
    """As the user wrote it, without what a percentage gained on becoming a share."""
    return written(bound, 15)


def beside(value: float, *bounds: float | None, digits: int = 6) -> str:
    """With `digits`, or as many more as keep it from reading as a bound, or as being past one."""
    return _fewest(value, bounds, digits, written)


def percent_beside(share: float, *bounds: float | None) -> str:
    """The same for a change in percent, with its sign and without the `%`."""
    percents = [None if bound is None else float(exactly(100 * bound)) for bound in bounds]
    return _fewest(
        round(100 * share, 10), tuple(percents), 1, lambda value, decimals: f"{value:+.{decimals}f}"
    )


def _fewest(
    value: float, bounds: tuple[float | None, ...], least: int, write: Callable[[float, int], str]
) -> str:
    def sides(number: float) -> list[tuple[bool, bool]]:
        return [(number < bound, number > bound) for bound in bounds if bound is not None]

    texts = [write(value, digits) for digits in range(least, _ALL_DIGITS + 1)]
    return next((text for text in texts if sides(float(text)) == sides(value)), texts[-1])
