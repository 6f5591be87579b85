"""Formats numbers for use in a sentence."""


def counted(count: float, noun: str, decimals: int = 0) -> str:
    """Returns a count with its noun, such as "1 node" or "1,200 nodes"."""
    number = f"{count:,.{decimals}f}"
    return f"{number} {noun}{'s' * (number != '1')}"


def rough(value: float) -> str:
    """Returns a measurement to two digits, or as a whole number if it has more."""
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
