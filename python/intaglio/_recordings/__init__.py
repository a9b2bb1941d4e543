"""Videos and ROS 2 bags as samples. The native module calls `moment_reader`."""

import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from intaglio._native import Error
from intaglio._recordings.moments import Moment, Recording
from intaglio._recordings.picking import pick_different
from intaglio._values import NativeArrays, native_arrays

MOST_CANDIDATES = 400
LONGEST_INTERVAL = 0.5

NativeMoment = tuple[bytes, NativeArrays, NativeArrays]


@contextmanager
def _needing(extra: str, path: Path) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise Error(
            f"reading {str(path)!r} needs {error.name}. Install it with: pip install 'intaglio[{extra}]'"
        ) from error


def _distinct_stems(paths: list[Path]) -> list[str]:
    """Results are named after these, so two cameras' "drive.mp4" must differ."""
    stems: list[str] = []
    for path in paths:
        stem = path.resolve().stem if path.is_dir() else path.stem
        guesses = (stem if number == 1 else f"{stem}-{number}" for number in itertools.count(1))
        stems.append(next(guess for guess in guesses if guess not in stems))
    return stems


def _open(path: Path, inputs: list[str], topics: list[str]) -> Recording:
    if path.is_dir() or path.suffix.lower() in (".mcap", ".db3"):
        with _needing("ros", path):
            from intaglio._recordings.bag import Bag
        return Bag(path, inputs, topics)
    if topics or len(inputs) != 1:
        raise Error(
            f"{str(path)!r} is a video, which has no topics and fills one input. "
            + ("Leave out --topic." if topics else f"For the model's {len(inputs)} inputs, give a ROS 2 bag.")
        )
    with _needing("video", path):
        from intaglio._recordings.video import Video
    return Video(path, inputs[0])


def moment_reader(
    paths: list[bytes],
    inputs: list[str],
    topics: list[bytes],
    picks: bool,
    progress: Callable[[int, int], None],
) -> Callable[[], NativeMoment | None]:
    """Give a function for the next moment. `progress` takes the milliseconds that are read, and all."""
    files = [Path(os.fsdecode(path)) for path in paths]
    recordings = [_open(file, inputs, list(map(os.fsdecode, topics))) for file in files]
    seconds = sum(recording.seconds for recording in recordings)
    # Frames that are closer than this are not worth converting and comparing.
    interval = min(seconds / MOST_CANDIDATES, LONGEST_INTERVAL) if picks else 0

    def all_moments() -> Iterator[Moment]:
        before = 0.0
        for stem, recording in zip(_distinct_stems(files), recordings, strict=True):
            # A coarse or simulated clock gives several messages one time, and results are named after it.
            repeats: Counter[str] = Counter()
            for moment in recording.moments(interval):
                if seconds > 0:
                    progress(int(1000 * min(max(before + moment.time, 0), seconds)), int(1000 * seconds))
                repeats[moment.name] += 1
                repeat = f"-{repeats[moment.name]}" if repeats[moment.name] > 1 else ""
                yield replace(moment, name=f"{stem}_{moment.name}{repeat}")
            before += recording.seconds

    native = (
        (os.fsencode(one.name), native_arrays(one.pictures, one.name), native_arrays(one.arrays, one.name))
        for one in (pick_different(all_moments()) if picks else all_moments())
    )
    return lambda: next(native, None)
