"""Videos and ROS 2 bags as samples. The native module calls `moment_reader`."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    recordings = [_open(Path(os.fsdecode(path)), inputs, list(map(os.fsdecode, topics))) for path in paths]
    seconds = sum(recording.seconds for recording in recordings)
    # Frames that are closer than this are not worth converting and comparing.
    interval = min(seconds / MOST_CANDIDATES, LONGEST_INTERVAL) if picks else 0

    def all_moments() -> Iterator[Moment]:
        before = 0.0
        for recording in recordings:
            for moment in recording.moments(interval):
                if seconds > 0:
                    progress(int(1000 * min(max(before + moment.time, 0), seconds)), int(1000 * seconds))
                yield moment
            before += recording.seconds

    native = (
        (os.fsencode(one.name), native_arrays(one.pictures, one.name), native_arrays(one.arrays, one.name))
        for one in (pick_different(all_moments()) if picks else all_moments())
    )
    return lambda: next(native, None)
