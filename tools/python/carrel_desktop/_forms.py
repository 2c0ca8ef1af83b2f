"""The blocking and the asyncio form of a method, from one definition.

An `@operation` is a coroutine that waits only through `_wait` and `_offload`. In a `Blocking`
class those two never suspend, so the coroutine runs to its end at once, with no event loop.
"""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast, overload

P = ParamSpec("P")
T = TypeVar("T")


class Form:
    async def _wait(self, future: Future[T]) -> T:
        raise NotImplementedError

    async def _offload(self, work: Callable[..., T], *arguments: object) -> T:
        """For work that blocks."""
        raise NotImplementedError


class Blocking(Form):
    async def _wait(self, future: Future[T]) -> T:
        try:
            return future.result()
        except KeyboardInterrupt:
            future.cancel()
            raise

    async def _offload(self, work: Callable[..., T], *arguments: object) -> T:
        return work(*arguments)


class Awaiting(Form):
    async def _wait(self, future: Future[T]) -> T:
        return await asyncio.wrap_future(future)

    async def _offload(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.to_thread(work, *arguments)


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine of a `Blocking` object."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        return cast(T, end.value)
    raise AssertionError("an operation awaited something other than _wait and _offload")


class operation(Generic[P, T]):
    def __init__(self, method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> None:
        @functools.wraps(method)
        def blocking(instance: Any, /, *arguments: P.args, **options: P.kwargs) -> T:
            return finish(method(instance, *arguments, **options))

        self._blocking, self._awaiting = blocking, method

    @overload
    def __get__(self, instance: Blocking, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, instance: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, instance: None, owner: type) -> Callable[..., Any]: ...
    def __get__(self, instance: Form | None, owner: type) -> Callable[..., Any]:
        function = self._blocking if issubclass(owner, Blocking) else self._awaiting
        return function if instance is None else MethodType(function, instance)
