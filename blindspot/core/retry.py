"""The one retry policy, which endpoints, commands and GitHub share."""

import random
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import ParamSpec, TypeVar, cast

import tenacity

RETRIES = 3
FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclass(eq=False)
class RemoteError(Exception):
    """A call to a server or another program failed. The message never holds a key or password.

    `retry` says that the same call may succeed later, and `wait` is the seconds that the other
    side asked us to wait first.
    """

    message: str
    _: KW_ONLY
    retry: bool = False
    wait: float | None = None


def with_retries(
    attempt: Callable[_Arguments, _Result],
    before_wait: Callable[[RemoteError, float], None] = lambda error, seconds: None,
) -> Callable[_Arguments, _Result]:
    """Wraps a plain or async function, so that it is called again after an error that may pass.

    `before_wait` is told the error and the length of the coming wait. It may raise to give up.
    """
    return tenacity.retry(
        retry=tenacity.retry_if_exception(lambda e: isinstance(e, RemoteError) and e.retry),
        stop=tenacity.stop_after_attempt(1 + RETRIES),
        wait=_seconds_to_wait,
        before_sleep=lambda state: before_wait(_error_of(state), state.upcoming_sleep),
        reraise=True,
    )(attempt)


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    if (asked := _error_of(state).wait) is not None:
        return asked
    return FIRST_WAIT * 2.0 ** (state.attempt_number - 1) * random.uniform(1, 1.25)


def _error_of(state: tenacity.RetryCallState) -> RemoteError:
    assert state.outcome
    return cast(RemoteError, state.outcome.exception())
