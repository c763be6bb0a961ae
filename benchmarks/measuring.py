"""Timing, memory and tables for the benchmarks."""

import signal
import threading
import time
from contextlib import contextmanager

import psutil


def seconds(task, repeats=3, clock=time.perf_counter):
    """The best of a few runs, the first of which warms up."""
    taken = []
    for _ in range(repeats):
        start = clock()
        task()
        taken.append(clock() - start)
    return min(taken)


def seconds_and_peak(task):
    """One run's time, and the largest resident memory of this process and its children, in MB."""
    process, done, sizes = psutil.Process(), threading.Event(), []

    def resident():
        try:
            return sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
        except psutil.NoSuchProcess:
            return 0

    def watch():
        while not done.wait(0.05):
            sizes.append(resident())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        taken = seconds(task, 1)
    finally:
        done.set()
        watcher.join()
    return taken, max([*sizes, resident()]) / 1e6


@contextmanager
def signal_times():
    """Yield a list that gets the moments at which Python could have acted on Ctrl-C."""
    moments = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: moments.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        yield moments
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        moments.append(time.perf_counter())


def header(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells):
    shown = (f"{c:,.0f}" if c >= 1000 else f"{c:.3g}" for c in cells if isinstance(c, float))
    print(
        "|",
        " | ".join(next(shown) if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )
