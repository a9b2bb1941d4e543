"""A video file, through PyAV."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from intaglio._native import Error
from intaglio._recordings.moments import Moment

USUAL_RATE = 25


class Video:
    def __init__(self, path: Path, input_name: str) -> None:
        self._path, self._input = path, input_name
        with self._opened() as container:
            self.seconds = (container.duration or 0) / av.time_base

    @contextmanager
    def _opened(self) -> Iterator[av.container.InputContainer]:
        try:
            # FFmpeg gets the open file and no protocol, so neither a name nor a playlist leads it elsewhere.
            with (
                self._path.open("rb") as file,
                av.open(file, "r", options={"protocol_whitelist": "none"}) as container,
            ):
                if not container.streams.video:
                    raise Error(f"{str(self._path)!r} has no video stream. Give another recording.")
                yield container
        except (av.FFmpegError, OSError) as error:
            raise Error(
                f"cannot read the video {str(self._path)!r}: {error.strerror}. Check that it is whole, and "
                "that a player shows it."
            ) from error

    def moments(self, interval: float) -> Iterator[Moment]:
        with self._opened() as container:
            stream = container.streams.video[0]
            stream.thread_type = "AUTO"
            rate = float(stream.guessed_rate or USUAL_RATE)
            latest = -math.inf
            for number, frame in enumerate(container.decode(stream)):
                if number / rate < latest + interval:
                    continue
                latest = number / rate
                # A phone stores its frames as the sensor has them, and says how to turn them.
                pixels = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                yield Moment(f"{number:06d}", latest, {self._input: pixels})
