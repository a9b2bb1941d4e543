"""A ROS 2 bag, in MCAP or SQLite, through `rosbags`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore

from intaglio._native import Error
from intaglio._recordings import messages
from intaglio._recordings.moments import Moment

SENSOR_TYPES = (messages.IMAGE, messages.COMPRESSED_IMAGE, messages.POINT_CLOUD)
# With several topics, a moment is chosen in each interval of at least this many seconds.
SHORTEST_INTERVAL = 0.1
# Messages that are more seconds apart show different scenes. Sensors of 2 Hz always come this close.
LONGEST_GAP = 0.25


class _Received(NamedTuple):
    time: float
    kind: str
    content: bytes


def _spread(received: dict[str, _Received]) -> float:
    times = [one.time for one in received.values()]
    return max(times) - min(times)


class Bag:
    def __init__(self, path: Path, inputs: list[str], topics: list[str]) -> None:
        self._path = path
        # These messages are the same in every release of ROS 2, and older bags do not describe them.
        self._types = get_typestore(Stores.ROS2_HUMBLE)
        with self._opened() as reader:
            self.seconds = max(reader.duration, 0) / 1e9
            sensors = {
                one.topic for one in reader.connections if one.msgtype in SENSOR_TYPES and one.msgcount
            }
        # The last file of a split bag may have no sensor's message.
        self._topics = self._topics_by_input(inputs, topics, sorted(sensors)) if sensors else {}

    @contextmanager
    def _opened(self) -> Iterator[Reader]:
        try:
            with Reader(self._path) as reader:
                yield reader
        except (Error, MemoryError):
            raise
        except Exception as error:  # Each kind of storage has errors of its own.
            raise Error(
                f"cannot read the bag {str(self._path)!r}: {error}. If its recording was cut short, mend it "
                "with `ros2 bag reindex` or `mcap recover`."
            ) from error

    def _topics_by_input(self, inputs: list[str], words: list[str], sensors: list[str]) -> dict[str, str]:
        if not words and len(inputs) == 1 and len(sensors) == 1:
            return {inputs[0]: sensors[0]}
        topics = {}
        for word in words:
            name, _, topic = word.rpartition("=")
            topics[name or inputs[0]] = topic if topic in sensors else "/" + topic
        if (
            len(words) != len(inputs)
            or set(topics) != set(inputs)
            or not set(topics.values()) <= set(sensors)
        ):
            raise Error(
                f"the model's inputs are {inputs}, and the images and clouds in {str(self._path)!r} are on "
                f"{sensors}. Give --topic {'TOPIC' if len(inputs) == 1 else 'INPUT=TOPIC for each input'}"
                + (f", and not {words}." if words else ".")
            )
        return topics

    def moments(self, interval: float) -> Iterator[Moment]:
        if not self._topics:
            return
        is_paired = False
        for received in self._closest(interval):
            is_paired = True
            if moment := self._moment(received):
                yield moment
        if not is_paired:
            raise Error(
                f"the messages on {sorted(self._topics.values())} in {str(self._path)!r} never come within "
                f"{LONGEST_GAP} s of each other. Give topics that were recorded at the same time."
            )

    def _closest(self, interval: float) -> Iterator[dict[str, _Received]]:
        """Of each interval, give the latest unused messages at the time when those are closest together."""
        topics = set(self._topics.values())
        if len(topics) > 1:
            interval = max(interval, SHORTEST_INTERVAL)
        latest: dict[str, _Received] = {}
        best: dict[str, _Received] = {}
        end = -math.inf
        with self._opened() as reader:
            wanted = [one for one in reader.connections if one.topic in topics]
            for connection, nanoseconds, content in reader.messages(wanted):
                time = (nanoseconds - reader.start_time) / 1e9
                if best and time >= end:
                    yield best
                    latest = {topic: one for topic, one in latest.items() if one is not best[topic]}
                    best = {}
                latest[connection.topic] = _Received(time, connection.msgtype, content)
                if len(latest) == len(topics) and _spread(latest) < (_spread(best) if best else LONGEST_GAP):
                    end = end if best else time + interval
                    best = dict(latest)
        if best:
            yield best

    def _moment(self, received: dict[str, _Received]) -> Moment | None:
        time = max(one.time for one in received.values())
        moment = Moment(f"{time:011.6f}", time, {})
        for name, topic in self._topics.items():
            _, kind, content = received[topic]
            try:
                message: messages.Message = self._types.deserialize_cdr(content, kind)
                if kind == messages.POINT_CLOUD:
                    # A driver that has measured nothing may not even say what a point has.
                    if not message.fields and len(message.data) == 0:
                        return None
                    moment.arrays[name] = messages.points_of(message)
                else:
                    moment.pictures[name] = messages.picture_of(message, kind)
            except Exception as error:  # A message may contradict itself in many ways.
                raise Error(
                    f"cannot use the message on {topic!r} at {time:.3f} s of {str(self._path)!r}: {error}."
                    + (
                        ""
                        if self._path.is_dir()
                        else " A compressed bag needs its folder, with metadata.yaml."
                    )
                ) from error
        return moment
