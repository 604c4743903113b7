"""A number with its noun, for messages."""


def counted(number: int, plural: str) -> str:
    """Such as "1 entry" or "1,200 entries"."""
    singular = f"{plural[:-3]}y" if plural.endswith("ies") else plural.removesuffix("s")
    return f"{number:,} {singular if number == 1 else plural}"
