"""Inspecting any number of inputs into one register: what `weld inspect` does, for use from Python too."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

import cv2
from tqdm import tqdm

from weld_bringup.batches.finished import Finished, stamp_of, work_key
from weld_bringup.batches.inspector import Inspector
from weld_bringup.batches.workers import ClusterLostError, Workers, in_this_process, on_dask, on_each_core
from weld_bringup.commands.options import message_of
from weld_core.errors import InputError
from weld_core.radiograph_settings import Radiography
from weld_core.settings import Job, Topics, Voting
from weld_core.threads import cores
from weld_io.inputs import Input, PassedOver, find_inputs
from weld_records.joints.store import NAME
from weld_records.lists.names import joint_key
from weld_records.lists.welds import WeldList
from weld_records.register import Filed, Register, read_record
from weld_records.results.draft import Draft
from weld_records.results.record import Record
from weld_verdict.limits.limits_file import standard_of

_PUBLISH_EVERY_S = 300


@dataclass(frozen=True)
class Inspected:
    folder: Path
    #: The verdict on its joint, over all the joint's inspections, repairs and decisions.
    joint_verdict: str
    #: Whether an earlier run had done the work.
    already_done: bool
    #: What is amiss with its weld number, such as that the weld list lacks it.
    remark: str | None = None

    @cached_property
    def record(self) -> Record:
        return read_record(self.folder)


@dataclass(frozen=True)
class Failed:
    #: One line that names the input and the cause.
    reason: str
    error: Exception


def _log_passed_over(folder: Path, entries: list[Path]) -> None:
    logging.getLogger("weld").warning("Passed over in %s: %s", folder, ", ".join(entry.name for entry in entries))


def inspect_all(
    paths: Iterable[Path],
    out: Path,
    job: Job,
    voting: Voting | None = None,
    topics: Topics | None = None,
    radiography: Radiography | None = None,
    scheduler: str | None = None,
    passed_over: PassedOver = _log_passed_over,
) -> Iterator[Inspected | Failed]:
    """One result for each input, in their order; each is saved before it is given.

    A bad input fails alone. What cannot be saved ends the run with an error. `passed_over` is told what in the
    folders is no input.
    """
    standard_of(job)  # A bad limits file is refused before any work is done.
    sources = list(find_inputs(paths, out, passed_over))
    inspector = Inspector(job, voting or Voting(), topics or Topics(), radiography or Radiography())
    with ExitStack() as stack:
        batch = _Batch(stack, out, inspector, scheduler)
        try:
            yield from batch.run(sources)
        except BaseException:
            with suppress(InputError, OSError):  # The first error is the one to tell.
                batch.publish()
            raise
        batch.publish()


@dataclass(frozen=True)
class _Work:
    """What a worker does with each input."""

    inspector: Inspector
    #: The key that a worker on another machine must arrive at too.
    key: str | None = None

    def __call__(self, source: Input) -> Draft:
        if self.key and self.key != _key_here(self.inspector):
            raise InputError("the worker has other code, models or limits files than this machine, or not at that path")
        cv2.setNumThreads(cores())
        return self.inspector.inspect(source)


@lru_cache(maxsize=1)
def _key_here(inspector: Inspector) -> str:
    return work_key(inspector.job, inspector.voting, inspector.topics, inspector.radiography)


@dataclass(frozen=True)
class _Entry:
    source: Input
    stamp: tuple[str, int]
    filed: Filed | None


class _Batch:
    def __init__(self, stack: ExitStack, out: Path, inspector: Inspector, scheduler: str | None) -> None:
        self._stack, self._out, self._scheduler = stack, out, scheduler
        self._key = stack.enter_context(ThreadPoolExecutor(1)).submit(_key_here, inspector)  # While the models load.
        self._opened = (out / NAME).exists()
        self._inspector = replace(inspector, welds=self._register.welds() if self._opened else WeldList())
        self._failures: list[tuple[Input, str]] = []
        #: The joint and input that each recording has had in this run.
        self._seen: dict[str, tuple[str, Input]] = {}

    @cached_property
    def _register(self) -> Register:
        """Opened only once there is something to save, so that a run of bad inputs leaves no folder."""
        self._opened = True
        return self._stack.enter_context(Register(self._out))

    @cached_property
    def _finished(self) -> Finished:
        return Finished(self._register, self._key.result(), self._inspector.welds)

    def run(self, sources: Sequence[Input | InputError]) -> Iterator[Inspected | Failed]:
        entries = [self._entry(source) for source in sources]
        todo = deque(each.source for each in entries if isinstance(each, _Entry) and not each.filed)
        started: deque[Callable[[], Draft]] = deque()
        published = time.monotonic()
        bar = tqdm(total=len(todo), unit=" inputs", leave=False, smoothing=0.05, disable=len(todo) < 2 or None)
        with bar, self._workers(len(todo), len(entries)) as workers:
            for entry in entries:
                while todo and len(started) < workers.ahead:
                    started.append(workers.start(_absolute(todo.popleft()) if self._scheduler else todo.popleft()))
                if isinstance(entry, Failed):
                    yield entry
                elif entry.filed:
                    yield self._inspected(entry, entry.filed)
                else:
                    yield self._file(entry, started.popleft())
                    bar.update()
                if time.monotonic() - published > _PUBLISH_EVERY_S:
                    self.publish()
                    published = time.monotonic()

    def publish(self) -> None:
        if self._opened:
            self._finished.forget_failures_of_absent_inputs()
            while self._failures:
                self._finished.add_failure(*self._failures.pop())
            self._register.publish()

    def _entry(self, source: Input | InputError) -> _Entry | Failed:
        if isinstance(source, InputError):
            return Failed(str(source), source)
        try:
            stamp = stamp_of(source)
            return _Entry(source, stamp, self._finished.find(source, stamp) if self._opened else None)
        except OSError as error:
            return self._failed(source, error)

    def _workers(self, todo: int, inputs: int) -> AbstractContextManager[Workers]:
        if self._scheduler and todo:
            return on_dask(_Work(self._inspector, self._key.result()), self._scheduler)
        if inputs > 1 and todo:
            return on_each_core(_Work(self._inspector), todo)
        return in_this_process(_Work(replace(self._inspector, progress=True)))

    def _file(self, entry: _Entry, result: Callable[[], Draft]) -> Inspected | Failed:
        try:
            draft = result()
            self._check_copy(draft.record, entry.source)
        except ClusterLostError:
            raise
        except Exception as error:
            return self._failed(entry.source, error)
        filed = self._register.file(draft)
        self._finished.add(entry.source, entry.stamp, filed, draft.record["line"], draft.record["weld"])
        return self._result(filed, already_done=False)

    def _result(self, filed: Filed, already_done: bool) -> Inspected:
        row = self._register.row(filed.joint)
        return Inspected(filed.folder, row["verdict"], already_done, row["remark"])

    def _inspected(self, entry: _Entry, filed: Filed) -> Inspected | Failed:
        result = self._result(filed, already_done=True)
        try:
            self._check_copy(result.record, entry.source)
        except (InputError, OSError) as error:
            return self._failed(entry.source, error)
        return result

    def _check_copy(self, record: Record, source: Input) -> None:
        joint = joint_key(record.get("line"), record["weld"] or "")
        first_joint, first = self._seen.setdefault(record["input"]["sha256"], (joint, source))
        if joint != first_joint:
            raise InputError(f"a copy of {first.name}, so it cannot show another joint")

    def _failed(self, source: Input, error: Exception) -> Failed:
        expected = isinstance(error, InputError | OSError)
        reason = message_of(error if expected else InputError(" ".join(repr(error).split())), source.name)
        self._failures.append((source, reason))
        return Failed(reason, error)


def _absolute(source: Input) -> Input:
    return replace(source, name=source.name.absolute(), paths=tuple(path.absolute() for path in source.paths))
