"""Faults that the user can mend. The command line prints them without a traceback."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches


class UserError(Exception):
    """The message names the cause and, where there is one, the mend."""


@contextmanager
def blaming(message: str) -> Iterator[None]:
    """Wraps a library's reading of a user's file, since a damaged one can raise anything."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UserError(f"{message} ({cause})") from error


def suggestion(name: str, known: Iterable[str]) -> str:
    names = sorted(known)
    nearest = get_close_matches(name, names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {some(names, 20)}."


def some(items: Sequence[object], limit: int = 5, separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    more = [f"and {len(items) - limit:,} more"] if len(items) > limit else []
    return separator.join([*map(str, items[:limit]), *more])
