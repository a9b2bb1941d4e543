"""Videos, ROS 2 bags and lists of paths as samples."""

import io
import tracemalloc
from dataclasses import replace
from pathlib import Path

import av
import intaglio
import numpy as np
import onnx
import pytest
from checks import file_bytes, raises_naming
from command import refuse, succeed
from detectors import cell_detector, save_scenes, scene
from intaglio._recordings.moments import Moment
from intaglio._recordings.picking import MOST_PICKED, pick_different
from models import Builder, identity_model
from PIL import Image
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_HUMBLE)
HEADER = STORE.types["std_msgs/msg/Header"](STORE.types["builtin_interfaces/msg/Time"](0, 0), "camera")


def save_video(path, frames, codec="mpeg4", pixel_format="yuv420p"):
    with Path(path).open("wb") as file, av.open(file, "w") as container:
        height, width, _ = frames[0].shape
        stream = container.add_stream(codec, rate=10, width=width, height=height, pix_fmt=pixel_format)
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())


def image(rows, encoding, width=None, height=None):
    """Its rows are padded."""
    data = np.pad(np.ascontiguousarray(rows).reshape(len(rows), -1).view(np.uint8), [(0, 0), (0, 6)])
    size = height or len(rows), width or rows.shape[1]
    return STORE.types["sensor_msgs/msg/Image"](HEADER, *size, encoding, 0, data.shape[1], data.ravel())


def compressed(pixels, kind, words=None, header=b""):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind)
    return STORE.types["sensor_msgs/msg/CompressedImage"](
        HEADER, words or kind, np.frombuffer(header + file.getvalue(), np.uint8)
    )


def cloud(points):
    field = STORE.types["sensor_msgs/msg/PointField"]
    fields = [field(name, offset, 7, 1) for name, offset in {"x": 0, "y": 4, "z": 8, "intensity": 16}.items()]
    data = np.insert(np.float32(points), 3, 0, axis=1).view(np.uint8).ravel()
    return STORE.types["sensor_msgs/msg/PointCloud2"](
        HEADER, 1, len(points), fields, False, 20, len(data), data, False
    )


def save_bag(path, messages, storage=StoragePlugin.MCAP):
    """Each message is (seconds, topic, content)."""
    with Writer(Path(path), version=9, storage_plugin=storage) as writer:
        connections = {}
        for seconds, topic, message in sorted(messages, key=lambda one: one[0]):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=STORE)
            writer.write(
                connections[topic],
                int(1e9 * (100 + seconds)),
                STORE.serialize_cdr(message, message.__msgtype__),
            )


def test_rare_scenes_are_picked_from_hours_of_one_view_in_flat_memory():
    def moments(count):
        random = np.random.default_rng(0)
        for number in range(count):
            level = 40 + 10 * (number // 50) if number % 50 == 7 else 0
            yield Moment(
                str(number), number, {"x": random.integers(level, level + 9, (96, 128, 3), np.uint8)}
            )

    def peak_and_names(count):
        tracemalloc.start()
        names = [moment.name for moment in pick_different(moments(count))]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak, names

    (short_peak, _), (peak, names) = peak_and_names(200), peak_and_names(1000)
    assert len(names) == MOST_PICKED and names == sorted(names, key=int)
    assert set(map(str, range(7, 1000, 50))) <= set(names)
    assert peak < 1.2 * short_peak


def test_a_video_calibrates_as_its_distinct_frames_do():
    save_scenes("photos", 12)
    save_video("rtsp:drive.mov", [scene(index // 3)[0] for index in range(36)], "png", "rgb24")
    assert file_bytes(intaglio.compile(cell_detector(), "rtsp:drive.mov")) == file_bytes(
        intaglio.compile(cell_detector(), "photos")
    )


def test_run_goes_through_every_frame_of_a_video():
    intaglio.compile(cell_detector(), precision="float", output="m.itg")
    save_video("drive.mp4", [scene(index)[0] for index in range(4)])
    save_video("drive.mov", [scene(9)[0]])
    printed = succeed("run", "m.itg", "drive.mov", "drive.mp4", "--draw", "drawn").stdout
    colour, left, top, side = scene(3)[1][0]
    last = printed.split("drive-2_000003: 3 objects")[1]
    assert f"at {left}.0 {top}.0 {left + side}.0 {top + side}.0" in last
    assert ["red", "green", "blue"][colour] in last
    Path("drives.txt").write_text("drive.mov\ndrive.mp4\n")
    assert succeed("run", "m.itg", "drives.txt", "--draw", "drawn").stdout == printed
    assert len(list(Path("drawn").iterdir())) == 5


PIXELS = np.full((8, 12, 3), [200, 120, 40], np.uint8)
MOSAIC = np.tile(np.uint8([[200, 120], [120, 40]]), (4, 6))
YUV = av.VideoFrame.from_ndarray(PIXELS, "rgb24")


@pytest.mark.parametrize(
    "message",
    [
        image(PIXELS, "rgb8"),
        image(PIXELS[..., [2, 1, 0, 0]], "bgra8"),
        image(PIXELS.astype("u2") * 257, "rgb16"),
        image(YUV.reformat(format="yuyv422").to_ndarray(), "yuv422_yuy2"),
        image(YUV.reformat(format="yuyv422").to_ndarray()[..., ::-1], "yuv422"),
        image(YUV.reformat(format="nv12").to_ndarray(), "nv12", height=8),
        image(MOSAIC, "bayer_rggb8"),
        compressed(MOSAIC, "png", "bayer_rggb8; png compressed bayer_rggb8"),
        compressed(PIXELS, "png"),
        compressed(PIXELS, "jpeg"),
    ],
    ids=lambda message: getattr(message, "encoding", None) or message.format,
)
def test_each_encoding_gives_its_colours(message):
    intaglio.compile(identity_model([1, 8, 12, 3], np.uint8), precision="float", output="m.itg")
    save_bag("bag", [(0, "/camera", message)])
    succeed("run", "m.itg", "bag", "-o", "out")
    (found,) = Path("out").glob("*/y.npy")
    np.testing.assert_allclose(np.load(found)[0], PIXELS, atol=3)


@pytest.mark.parametrize("storage", list(StoragePlugin), ids=str)
def test_each_input_takes_its_topic_at_the_same_time(storage):
    b = Builder()
    brightness = b.op("ReduceMax", b.input("camera", [1, 3, 8, 12]), keepdims=0)
    onnx.save(b.model(y=b.op("Sub", b.input("lidar", ["n", 4]), brightness)), "m.onnx")
    messages = [(0, "/rear", image(PIXELS, "rgb8"))]
    for tick in range(6):
        messages.append((tick / 4, "/front", image(np.full((8, 12), tick, np.uint8), "mono8")))
        messages.append(
            (tick / 4 + 0.004, "/points", cloud([[np.nan] * 4, *[[tick, tick, tick, tick + 1]] * (tick + 1)]))
        )
    save_bag("bag", messages, storage)
    topics = ["--topic", "camera=/front", "--topic", "lidar=points"]
    compile_command = ["compile", "m.onnx", "--calib", "bag", "--std", 1, "--input-shape", "lidar=<=9x4"]
    refuse(*compile_command, naming=["--topic", "/front", "/points", "/rear"])
    assert "6 frames" in succeed(*compile_command, *topics).stderr
    succeed("run", "m.itg", next(Path("bag").glob("bag*")), *topics, "-o", "out")
    found = [np.load(path).tolist() for path in sorted(Path("out").glob("*/y.npy"))]
    assert found == [[[0, 0, 0, 1]] * (tick + 1) for tick in range(6)]


def results_of(model, messages, *flags, **options):
    intaglio.compile(model, precision="float", output="m.itg", **options)
    save_bag("bag", messages)
    succeed("run", "m.itg", "bag", "-o", "out", *flags)
    return [np.load(folder / "y.npy") for folder in sorted(Path("out").iterdir())]


def grey(level):
    return image(np.full((2, 2), level, np.uint8), "mono8")


def test_messages_of_one_time_keep_their_own_results():
    messages = [(time, "/camera", grey(level)) for level, time in enumerate([0, 1, 1, 1, 2])]
    found = results_of(identity_model([1, 1, 2, 2], np.uint8), messages)
    assert sorted(one.max() for one in found) == [0, 1, 2, 3, 4]


def two_cameras():
    b = Builder()
    return b.model(y=b.op("Concat", *(b.input(name, [1, 1, 2, 2], np.uint8) for name in "ab"), axis=0))


def test_a_slow_topic_is_paired_once_and_only_with_its_own_time():
    messages = [(tick / 30, "/a", grey(tick)) for tick in range(20, 150)]
    messages += [(second + 0.001, "/b", grey(30 * second)) for second in range(3)]
    found = results_of(two_cameras(), messages, "--topic", "a=/a", "--topic", "b=/b")
    assert [one[:, 0, 0, 0].tolist() for one in found] == [[30, 30], [60, 60]]


def test_topics_that_never_meet_are_refused():
    save_bag("bag", [(0, "/a", grey(0)), (1, "/b", grey(1))])
    with raises_naming("never come within", "/a", "/b"):
        intaglio.compile(two_cameras(), "bag", topic={"a": "/a", "b": "/b"})


def test_a_mosaic_may_have_odd_sides():
    (found,) = results_of(
        identity_model([1, 7, 11, 3], np.uint8), [(0, "/a", image(MOSAIC[:7, :11], "bayer_rggb8"))]
    )
    np.testing.assert_array_equal(found[0], PIXELS[:7, :11])


def test_compressed_depth_keeps_its_values():
    depth = np.uint16([[300, 65535], [0, 1234]])
    message = compressed(depth, "png", "16UC1; compressedDepth png", bytes(12))
    (found,) = results_of(identity_model([1, 1, 2, 2]), [(0, "/depth", message)], std=1)
    np.testing.assert_array_equal(found[0, 0], depth)


def test_a_cloud_with_no_fields_and_a_file_with_no_sensor_are_skipped():
    nothing = replace(cloud(np.zeros((0, 4))), fields=[])
    messages = [(0, "/points", nothing), (1, "/points", cloud([[1, 2, 3, 4]]))]
    (found,) = results_of(identity_model(["n", 4]), messages, input_shapes={"x": "<=5x4"})
    assert found.tolist() == [[1, 2, 3, 4]]
    save_bag("last", [(2, "/clock", HEADER)])
    assert succeed("run", "m.itg", "bag", "last").stdout == succeed("run", "m.itg", "bag").stdout


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (replace(image(PIXELS, "rgb8"), step=12), ["12 bytes apart", "36"]),
        (replace(cloud(np.ones((4, 4))), height=2, width=2, row_step=0), ["0 bytes apart"]),
        (image(MOSAIC[:1], "bayer_rggb8"), ["12 by 1"]),
        (compressed(MOSAIC, "png", "32FC1; compressedDepth png", bytes(12)), ["32FC1", "16-bit depth"]),
    ],
    ids=["step", "row_step", "mosaic", "depth"],
)
def test_a_message_that_would_be_misread_is_refused(message, words):
    save_bag("bag", [(0, "/sensor", message)])
    with raises_naming("/sensor", *words):
        intaglio.compile(cell_detector(), "bag")


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mcap", "cut.db3"])
def test_a_damaged_recording_is_named(name):
    onnx.save(cell_detector(), "m.onnx")
    Path(name).write_bytes(b"\0" * 300)
    refuse("compile", "m.onnx", "--calib", name, naming=["cannot read", name])


def test_an_encoding_that_hides_its_colours_is_refused():
    save_bag("bag", [(0, "/camera", image(PIXELS, "8UC3"))])
    with raises_naming("/camera", "'8UC3'", "bgr8"):
        intaglio.compile(cell_detector(), "bag")


def test_a_list_of_paths_calibrates_as_its_folder_does():
    save_scenes("set/my photos", 4)
    lines = [
        "# picked",
        "my photos/00.png",
        "",
        "set/my photos/01.png ",
        '"my photos\\02.png"',
        str(Path("set/my photos/03.png").resolve()),
    ]
    Path("set/train.txt").write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    wanted = file_bytes(intaglio.compile(cell_detector(), "set/my photos"))
    assert file_bytes(intaglio.compile(cell_detector(), "set/train.txt")) == wanted
    Path("set/train.txt").write_text("my photos/00.png\ngone.png")
    with raises_naming("line 2", "'gone.png'"):
        intaglio.compile(cell_detector(), "set/train.txt")
