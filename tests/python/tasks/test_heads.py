"""Each head finds what its outputs say, apart from the file and inside it."""

import intaglio
import numpy as np
import onnx
import pytest
from checks import raises_naming, run_everywhere
from command import succeed
from detectors import SIDE, cell_detector, giving, save_scenes, with_metadata
from models import Builder
from PIL import Image

# It is stretched, so x doubles and y triples.
FRAME = intaglio.Frame(np.zeros((3 * SIDE, 2 * SIDE, 3), np.uint8), "rgb")
# The second box is the first again, the third is it in another class, and the last is unsure.
CENTRED = np.float32([[20, 20, 8, 16], [20, 21, 8, 16], [20, 20, 8, 16], [50, 50, 4, 4], *[[9, 9, 2, 2]] * 8])
SCORES = np.float32([[0.1, 0.9], [0, 0.8], [0.6, 0], [0.2, 0], *[[0, 0]] * 8])
CHOSEN = [2, 0, 3]
CORNERS = np.hstack([CENTRED[:, :2] - CENTRED[:, 2:] / 2, CENTRED[:, :2] + CENTRED[:, 2:] / 2])
BEST, CLASSES = SCORES.max(axis=1), SCORES.argmax(axis=1)
BOX = [32, 36, 48, 84]


def yolox_table():
    table = np.zeros((64 + 16 + 4, 7), np.float32)
    table[2 * 8 + 2] = [0.5, 0.5, 0, np.log(2), 0.9, 0, 1]
    table[64 + 4 + 1] = [0.25, 0.25, np.log(0.5), 0, 0.75, 0.8, 0]
    return table


def logits(scores):
    return np.log(np.maximum(scores, 1e-9))


WITH_NO_OBJECT = np.float32([[0.6, 0, 0.4], [0.05, 0.9, 0.05], [0.2, 0, 0.8]])
DETECTORS = {
    "ultralytics": ("ultralytics", {"y": np.hstack([CENTRED, SCORES]).T}),
    "yolov5": ("yolov5", {"y": np.hstack([CENTRED, np.full((12, 1), 0.95), SCORES / 0.95])}),
    "yolox": ("yolox", {"y": yolox_table()}),
    "end-to-end": ("end-to-end", {"y": np.column_stack([CORNERS, BEST, CLASSES])[CHOSEN]}),
    "detr": ("detr", {"logits": logits(WITH_NO_OBJECT), "pred_boxes": CENTRED[CHOSEN] / SIDE}),
    "final": ("detr", {"labels": CLASSES[CHOSEN], "boxes": CORNERS[CHOSEN], "scores": BEST[CHOSEN]}),
    "sigmoid": (
        "rt-detr",
        {"boxes": CENTRED[CHOSEN] / SIDE, "logits": logits(SCORES / (1 - SCORES))[CHOSEN]},
    ),
    "with classes": ("rt-detr", {"y": np.column_stack([CENTRED / SIDE, BEST, CLASSES])[CHOSEN]}),
    "with scores": ("rt-detr", {"y": np.hstack([CENTRED / SIDE, SCORES])[CHOSEN]}),
}


def loaded(model, **options):
    intaglio.compile(model, precision="float", output="model.itg", **{"std": 255, **options})
    return intaglio.load("model.itg")


@pytest.mark.parametrize("decode", [False, True])
@pytest.mark.parametrize("case", DETECTORS)
def test_a_detector_keeps_one_box_for_each_object_and_class(case, decode):
    head, outputs = DETECTORS[case]
    found = loaded(giving(**outputs), head=head, decode=decode).predict(FRAME)
    np.testing.assert_allclose(found["boxes"], [BOX, BOX], atol=1e-3)
    np.testing.assert_allclose(found["scores"], [0.9, 0.6], atol=1e-5)
    assert found["classes"].tolist() == [1, 0]


def test_the_decoding_inside_a_file_gives_the_references_bytes():
    model = giving(**DETECTORS["ultralytics"][1])
    compilation = intaglio.compile(model, precision="float", head="ultralytics", decode=True, min_score=0.15)
    outputs = run_everywhere(compilation, {"images": np.zeros((1, 3, SIDE, SIDE), "f")})
    assert [spec["name"] for spec in compilation.info()["outputs"]] == ["boxes", "scores", "classes"]
    assert outputs["boxes"].tolist() == CORNERS[[0, 2, 3]].tolist()


@pytest.mark.parametrize("decode", [False, True])
@pytest.mark.parametrize("columns", [2, 3])
def test_keypoints_follow_their_box(columns, decode):
    points = np.tile(np.float32([[10, 20, 0.75], [70, 5, 0.25]])[:, :columns].ravel(), (12, 1))
    points[1:] = 0
    model = with_metadata(
        giving(y=np.hstack([CENTRED, SCORES[:, 1:], points]).T),
        author="Ultralytics",
        task="pose",
        kpt_shape=[2, columns],
        names={0: "driver's hand"},
    )
    file = loaded(model, resize="stretch", decode=decode)
    visible = [0.75, 0.25] if columns == 3 else [1, 1]
    assert file.predict(FRAME)["keypoints"].tolist() == [[[20, 60, visible[0]], [128, 15, visible[1]]]]
    assert file.class_names == ["driver's hand"]


@pytest.mark.parametrize("decode", [False, True])
def test_a_mask_is_in_the_frames_pixels_and_ends_at_its_box(decode):
    upper = np.where(np.arange(16) < 5, 9, -9)[:, None] * np.ones(16)
    table = np.hstack([CENTRED, SCORES, np.float32(SCORES > 0.5)])
    found = loaded(giving(y=table.T, prototypes=np.stack([upper, -upper])), head="ultralytics", decode=decode)
    wanted = np.zeros((2, 3 * SIDE, 2 * SIDE), bool)
    wanted[0, 60:84, 32:48] = wanted[1, 36:60, 32:48] = True
    np.testing.assert_array_equal(found.predict(FRAME)["masks"], wanted)


@pytest.mark.parametrize("values", [np.float32([0.1, 0.7, 0.2]), np.log(np.float32([0.1, 0.7, 0.2])) + 3])
def test_a_classifier_gives_probabilities_with_or_without_its_own_softmax(values):
    found = loaded(giving(y=values), head="classifier").predict(FRAME)
    assert found["classes"].tolist() == [1, 2, 0]
    np.testing.assert_allclose(found["scores"], [0.7, 0.2, 0.1], atol=1e-6)


RIGHT = np.float32(np.arange(16) >= 4) * np.ones((16, 1), "f")


@pytest.mark.parametrize(
    "scores",
    [
        np.stack([1 - RIGHT, RIGHT]),
        np.stack([1 - RIGHT, RIGHT], -1),
        RIGHT[None],
        8 * RIGHT - 4,
        np.int64(RIGHT),
    ],
    ids=["channels first", "channels last", "probabilities", "logits", "numbers"],
)
def test_a_segmenter_gives_a_class_for_each_pixel_of_the_frame(scores):
    found = loaded(giving(y=scores), head="semantic").predict(FRAME)["class_map"]
    np.testing.assert_array_equal(found, np.broadcast_to(np.arange(2 * SIDE) >= 32, (3 * SIDE, 2 * SIDE)))


def test_a_detr_that_takes_a_size_needs_only_photographs():
    b = Builder()
    levels = b.op(
        "Sigmoid",
        b.op("Reshape", b.op("GlobalAveragePool", b.conv(b.input("images", [1, 3, 32, SIDE]), 2)), [1, 2]),
    )
    sizes = b.op("Cast", b.op("Tile", b.input("sizes", ["n", 2], np.int64), [1, 2]), to=1)
    boxes = b.op("Mul", np.float32([[[0, 0, 0.5, 0.25]] * 2]), sizes)
    onnx.save(
        b.model(labels=b.op("Cast", levels, to=7), boxes=boxes, scores=b.op("Add", levels, 0.3)), "m.onnx"
    )
    save_scenes("photos", 3)
    succeed("compile", "m.onnx", "--calib", "photos", "--std", 255, "--head", "detr")
    assert "at 0.0 0.0 64.0 16.0" in succeed("run", "m.itg", "photos/00.png").stdout
    assert intaglio.load("m.itg").predict(FRAME)["boxes"][0].tolist() == [0, 0, 64, 48]


def test_a_file_of_any_size_decodes_inside():
    b = Builder()
    x = b.op("AveragePool", b.input("images", [1, 3, "h", "w"]), kernel_shape=[8, 8], strides=[8, 8])
    rows = b.op("Reshape", x, [1, 3, -1])
    model = b.model(
        y=b.op(
            "Concat",
            b.op("Mul", rows, 40.0),
            b.op("Mul", b.op("Slice", rows, [0], [1], [1]), 9.0),
            rows,
            axis=1,
        )
    )
    options = {
        "head": "ultralytics",
        "input_shapes": {"images": (1, 3, "<=64", "<=64")},
        "resize": "letterbox",
    }
    frame = intaglio.Frame(np.random.default_rng(0).integers(0, 256, (4, 8, 3), np.uint8), "rgb")
    apart, inside = (loaded(model, decode=decode, **options).predict(frame) for decode in (False, True))
    assert len(apart["boxes"]) > 1
    np.testing.assert_equal(inside, apart)


def test_a_decoder_of_ones_own_is_sorted_and_mapped_to_the_frame():
    def decode(outputs):
        return {"boxes": outputs["y"][0, CHOSEN[:2]], "scores": [0.5, 0.75], "classes": [4, 5]}

    model = loaded(giving(y=CORNERS))
    found = model.predict(FRAME, decoder=decode)
    assert (found["boxes"].tolist(), found["classes"].tolist()) == ([BOX, BOX], [5, 4])
    with raises_naming("'boxes'", "1x12x4", "no batch axis"):
        model.predict(FRAME, decoder=lambda outputs: {**decode(outputs), "boxes": outputs["y"]})
    with raises_naming("--head", "decoder"):
        model.predict(FRAME)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"head": "yolov8"}, ["'yolov8'", "ultralytics"]),
        ({"head": "yolox"}, ["yolox does not fit", "'output0' (1x7x16)"]),
        ({"classes": "cat,dog"}, ["2 names", "3 classes"]),
        ({"head": "none", "decode": True}, ["--decode", "--head"]),
        ({"min_score": 0.5}, ["--min-score", "--decode"]),
        ({"decode": True, "min_score": 25}, ["from 0 to 1"]),
        ({"decode": True, "input_batch": 2}, ["--input-batch"]),
    ],
    ids=str,
)
def test_a_head_that_cannot_work_is_refused_with_the_cause(options, words):
    with raises_naming(*words):
        loaded(cell_detector(), **options)


@pytest.mark.parametrize(
    "options", [{"input_batch": 2}, {"output_node": "/head/cls/Conv"}, {"head": "none"}], ids=str
)
def test_metadata_that_no_longer_fits_is_no_error(options):
    assert loaded(cell_detector(), **options).info()["head"] is None


def test_run_prints_and_draws_in_the_photographs_pixels():
    onnx.save(cell_detector(["red", "<b>\x1b", "蓝"]), "m.onnx")
    pixels = np.zeros((4 * SIDE, 8 * SIDE, 3), np.uint8)
    pixels[128:, 256:384, 1] = 255
    Image.fromarray(pixels).save("street.png")
    succeed("compile", "m.onnx", "--precision", "float")
    printed = succeed("run", "m.itg", "street.png", "--draw", "drawn").stdout.splitlines()
    assert printed[0] == "street: 1 object"
    assert printed[1].endswith("1.00 at 256.0 128.0 384.0 256.0") and "\x1b" not in printed[1]
    change = np.abs(np.int16(Image.open("drawn/street.jpg")) - pixels).max(axis=2)
    assert change[200, 256] > 100 > 20 > max(change[200, 320], change[200, 100])


def test_verify_judges_a_file_that_decodes():
    onnx.save(cell_detector(), "m.onnx")
    save_scenes("photos", 24)
    summary = succeed("compile", "m.onnx", "--calib", "photos", "--decode").stdout
    assert "Head: ultralytics, 3 classes, decoded in the file" in summary
    printed = succeed("verify", "m.itg", "--against", "m.onnx", "--data", "photos").stdout
    assert "It passes" in printed and "decode:" not in printed
