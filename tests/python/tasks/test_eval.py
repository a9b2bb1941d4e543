"""`eval`, against pycocotools and against figures that can be worked out by hand."""

import json
import shutil
from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
from checks import raises_naming
from command import refuse, row_of, succeed
from detectors import (
    CATEGORY_IDS,
    CELL,
    COLOURS,
    SIDE,
    cell_detector,
    giving,
    save_json,
    save_scenes,
    scene,
    with_metadata,
)
from models import Builder
from PIL import Image
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


@pytest.fixture
def labels():
    onnx.save(cell_detector(), "m.onnx")
    intaglio.compile("m.onnx", precision="float", output="m.itg")
    return save_scenes("images")


def points(labels_path, **options):
    return intaglio.evaluate("m.itg", "images", labels_path, **options)["map"]


def by_pycocotools(labels, findings, kind="bbox"):
    truth = COCO(save_json("truth.json", labels))
    results = []
    for image, found in zip(labels["images"], findings, strict=True):
        for row, (left, top, right, bottom) in enumerate(np.asarray(found["boxes"]).tolist()):
            place = {"bbox": [left, top, right - left, bottom - top]}
            if kind == "keypoints":
                place = {"keypoints": found["keypoints"][row].ravel().tolist()}
            if kind == "segm":
                place = {"segmentation": coco_masks.encode(np.asfortranarray(found["masks"][row]))}
            category, score = CATEGORY_IDS[found["classes"][row]], float(found["scores"][row])
            results.append({"image_id": image["id"], "category_id": category, "score": score, **place})
    evaluation = COCOeval(truth, truth.loadRes(results), kind)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return 100 * evaluation.stats[0]


def test_map_is_that_of_pycocotools(labels):
    model = intaglio.load("m.itg")
    frames = [
        intaglio.Frame(np.asarray(Image.open(path)), "rgb") for path in sorted(Path("images").iterdir())
    ]
    wanted = by_pycocotools(labels, [model.predict(frame, min_score=0.01) for frame in frames])
    assert 10 < wanted < 90
    assert points(save_json("labels.json", labels)) == pytest.approx(wanted, abs=1e-6)


def test_many_guesses_and_their_keypoints_score_as_in_pycocotools(labels):
    random, findings = np.random.default_rng(0), []
    for one in labels["annotations"]:
        keypoints = np.c_[
            random.uniform(0, 20, (17, 2)) + one["bbox"][:2], random.integers(0, 3, 17) * (one["id"] % 4 > 0)
        ]
        one |= {
            "keypoints": keypoints.ravel().tolist(),
            "num_keypoints": int(np.count_nonzero(keypoints[:, 2])),
        }
    for image in labels["images"]:
        near = random.choice([one for one in labels["annotations"] if one["image_id"] == image["id"]], 150)
        boxes = np.array([one["bbox"] for one in near]) @ (np.eye(4) + np.eye(4, k=2)) + random.normal(
            0, 2, (150, 4)
        )
        keypoints = np.reshape([one["keypoints"] for one in near], (150, 17, 3)) + random.normal(
            0, 2, (150, 17, 3)
        )
        findings.append(
            {
                "boxes": np.float32(boxes.clip(0, [2 * SIDE, SIDE] * 2)),
                "keypoints": np.float32(keypoints.clip(0, [2 * SIDE, SIDE, 1])),
                "scores": random.random(150, np.float32) ** 30,
                "classes": [CATEGORY_IDS.index(one["category_id"]) for one in near],
            }
        )
    # The first sample is decoded twice, since it tells the task.
    queue = iter([findings[0], *findings])

    def decode(_):
        found = next(queue)
        return found | {
            "boxes": found["boxes"] / 2 + [0, 16, 0, 16],
            "keypoints": found["keypoints"] / 2 + [0, 16, 0],
        }

    scores = intaglio.evaluate("m.itg", "images", save_json("labels.json", labels), decoder=decode)
    assert scores["map"] == pytest.approx(by_pycocotools(labels, findings), abs=0.01)
    assert (
        5 < scores["keypoint_map"] == pytest.approx(by_pycocotools(labels, findings, "keypoints"), abs=0.01)
    )


def save_segmenter():
    """Its masks are the bright pixels of each box that lie in a disc."""
    model = cell_detector()
    table = model.graph.output[0].name
    next(node for node in model.graph.node if node.output[0] == table).output[0] = "boxes"
    y, x = np.mgrid[:SIDE, :SIDE] % CELL - 7.5
    constants = {"ones": np.ones((1, 1, 16)), "discs": 8.2 - np.hypot(x, y)[None, None]}
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.float32(array), name) for name, array in constants.items()
    )
    model.graph.node.extend(
        [
            onnx.helper.make_node("Concat", ["boxes", "ones"], [table], axis=1),
            onnx.helper.make_node("Identity", ["discs"], ["output1"]),
        ]
    )
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info("output1"))
    onnx.save(model, "m.onnx")
    intaglio.compile("m.onnx", precision="float", output="m.itg")


def outline_in(box, random):
    angles = np.linspace(0, 2 * np.pi, 11)[1:]
    directions = np.c_[np.cos(angles), np.sin(angles)] * random.uniform(0.8, 1.25, (10, 1))
    return (box[:2] + np.multiply(box[2:], (1 + directions) / 2)).ravel().round(2).tolist()


def as_runs(outlines):
    return coco_masks.merge(coco_masks.frPyObjects(outlines, SIDE, 2 * SIDE))


def as_compressed_runs(outlines):
    return {"size": [SIDE, 2 * SIDE], "counts": as_runs(outlines)["counts"].decode()}


def as_plain_runs(outlines):
    pixels = coco_masks.decode(as_runs(outlines)).ravel("F")
    changes = np.flatnonzero(np.diff(pixels, prepend=0))
    return {"size": [SIDE, 2 * SIDE], "counts": np.diff([0, *changes, pixels.size]).tolist()}


@pytest.mark.parametrize("form", [list, as_compressed_runs, as_plain_runs])
def test_mask_map_is_that_of_pycocotools(labels, form):
    save_segmenter()
    random = np.random.default_rng(0)
    for one in labels["annotations"]:
        one["segmentation"] = form([outline_in(one["bbox"], random) for _ in range(1 + one["id"] % 2)])
    model = intaglio.load("m.itg")
    findings = [
        model.predict(intaglio.Frame(np.asarray(Image.open(path)), "rgb"), min_score=0.01)
        for path in sorted(Path("images").iterdir())
    ]
    scores = intaglio.evaluate("m.itg", "images", save_json("labels.json", labels), against="m.onnx")
    assert 10 < scores["mask_map"] == pytest.approx(by_pycocotools(labels, findings, "segm"), abs=1e-6)
    assert scores["mask_map"] != pytest.approx(scores["map"], abs=1)
    assert scores["mask_loss"] == 0


def test_masks_are_scored_from_yolos_outlines_and_against_float(labels):
    save_segmenter()
    assert intaglio.evaluate("m.itg", "images", against="m.onnx")["mask_map"] == 100
    assert "mask_map" not in intaglio.evaluate("m.itg", "images", save_json("labels.json", labels))
    random = np.random.default_rng(0)
    for one in labels["annotations"]:
        # Whole pixels stay the same as shares of the photograph.
        one |= {"segmentation": [np.round(outline_in(one["bbox"], random)).tolist()], "iscrowd": 0}
        shares = np.reshape(one["segmentation"], (-1, 2)) / [2 * SIDE, SIDE]
        with Path("images", f"{one['image_id'] - 5:02}.txt").open("a") as file:
            print(CATEGORY_IDS.index(one["category_id"]), *shares.ravel(), file=file)
    wanted = intaglio.evaluate("m.itg", "images", save_json("labels.json", labels))["mask_map"]
    assert intaglio.evaluate("m.itg", "images")["mask_map"] == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("segmentation", "words"),
    [
        ({"counts": [5, 5]}, ["'00'", "128 by 64"]),
        ({"counts": [9000, -808]}, ["128 by 64"]),
        ({"counts": "~"}, ["no run lengths"]),
        ([[1, 2, 3]], ["odd count"]),
    ],
)
def test_a_damaged_mask_is_refused(labels, segmentation, words):
    save_segmenter()
    for one in labels["annotations"]:
        one["segmentation"] = segmentation
    with raises_naming(*words):
        points(save_json("labels.json", labels))


def save_yolo(labels, folder, numbers=(0, 1, 2), newline="\n", mark=""):
    Path(folder).mkdir()
    for image in labels["images"]:
        lines = []
        for one in (one for one in labels["annotations"] if one["image_id"] == image["id"]):
            left, top, width, height = np.divide(one["bbox"], [2 * SIDE, SIDE] * 2)
            number = numbers[CATEGORY_IDS.index(one["category_id"])]
            lines.append(f"{number} {left + width / 2} {top + height / 2} {width} {height}")
        Path(folder, image["file_name"]).with_suffix(".txt").write_bytes(
            (mark + newline.join(lines)).encode()
        )


def test_labels_give_one_score_however_they_were_saved(labels):
    labels["annotations"] = [
        one for one in labels["annotations"] if not one["iscrowd"] and one["image_id"] > 6
    ]
    wanted = pytest.approx(points(save_json("plain.json", labels)), abs=1e-3)
    save_yolo(labels, "labels", newline="\r\n\r\n", mark="\ufeff")
    Path("labels/00.txt").unlink()
    assert points(None) == wanted
    assert points("labels") == wanted
    shutil.rmtree("labels")
    save_yolo(labels, "labels", numbers=(4, 0, 2))
    Path("set.yaml").write_text("names: {0: GREEN, 2: Blue, 3: ' zebra', 4: red}")
    assert points("set.yaml") == wanted
    Path("labels/classes.txt").write_bytes("\ufeffgreen\r\nx\r\nblue\r\ny\r\nred\r\n".encode())
    assert points("labels") == wanted

    labels["categories"] = [
        {"id": str(one["id"]), "name": one["name"].upper()} for one in labels["categories"][::-1]
    ]
    for image in labels["images"]:
        image["file_name"] = "C:\\data\\" + image["file_name"]
    Path("odd.json").write_bytes(("\ufeff" + json.dumps(labels, indent=1).replace("\n", "\r\n")).encode())
    assert points("odd.json") == wanted


def test_labels_stay_with_their_own_folder_and_spelling(labels):
    labels["annotations"] = [one for one in labels["annotations"] if not one["iscrowd"]]
    Path("images").rename("left")
    Path("images").mkdir()
    Path("left").rename("images/left")
    wanted = pytest.approx(points(save_json("plain.json", labels)), abs=1e-3)
    Path("images/dark").mkdir()
    Image.new("RGB", (2 * SIDE, SIDE)).save("images/dark/00.png")
    Path("labels").mkdir()
    save_yolo(labels, "labels/left", numbers=(1, 0, 2))
    Path("data.yaml").write_text("names: [a, A, b]")
    assert points("labels", classes=["A", "a", "b"]) == wanted
    for path in Path("labels/left").iterdir():
        path.write_text("".join(line + " 0.1 0.1 0.9 0.9\n" for line in path.read_text().splitlines()))
    Path("data.yaml").write_text("names: [green, red, blue]\nkpt_shape: [2, 2]")
    assert points("labels") == wanted


def test_classes_without_names_go_by_order_or_are_refused(labels):
    wanted = points(save_json("labels.json", labels))
    intaglio.compile(cell_detector(["0", "1", "2"]), precision="float", output="m.itg")
    assert points("labels.json") == wanted
    children = [one | {"supercategory": "all"} for one in labels["categories"]]
    assert (
        points(save_json("labels.json", labels | {"categories": [{"id": 0, "name": "all"}, *children]}))
        == wanted
    )
    labels["categories"].append({"id": 9, "name": "pink"})
    with raises_naming("3 classes with no names", "--classes"):
        points(save_json("labels.json", labels))
    assert points("labels.json", classes=COLOURS) == wanted
    with raises_naming("'red'", "'cat'", "--classes"):
        points("labels.json", classes="cat,dog,cow")


def test_a_class_that_may_have_another_name_is_not_left_out(labels):
    wanted = points(save_json("labels.json", labels))
    labels["categories"].append({"id": 9, "name": "pink"})
    assert points(save_json("labels.json", labels), classes=COLOURS) == wanted
    with raises_naming("'blue'", "'navy'", "--classes", "--common-classes"):
        points("labels.json", classes="red,green,navy")
    shared = points("labels.json", classes="red,green,navy", common_classes=True)
    assert points("labels.json", classes="red,green,N/A") == shared != wanted
    labels["annotations"] = [one for one in labels["annotations"] if one["category_id"] != CATEGORY_IDS[2]]
    assert points(save_json("labels.json", labels), classes="red,green,navy") == shared


@pytest.mark.parametrize("numbers", [(0, 2, 1), (1, 2, 0)])
def test_classes_in_another_order_are_refused_where_no_names_tell(labels, numbers):
    for one in labels["annotations"]:
        one["category_id"] = CATEGORY_IDS[scene(one["image_id"] - 5)[1][(one["id"] - 1) % 3][0]]
    save_yolo(labels, "labels", numbers)
    with raises_naming("another order", "--classes"):
        points(None)
    shutil.rmtree("labels")
    intaglio.compile(cell_detector(["0", "1", "2"]), precision="float", output="m.itg")
    for one in labels["annotations"]:
        one["category_id"] = CATEGORY_IDS[numbers[CATEGORY_IDS.index(one["category_id"])]]
    with raises_naming("another order"):
        points(save_json("labels.json", labels))


def test_one_class_that_the_model_mistakes_is_no_other_order(labels):
    for one in labels["annotations"]:
        one["category_id"] = CATEGORY_IDS[scene(one["image_id"] - 5)[1][(one["id"] - 1) % 3][0]]
    labels["annotations"] = [one for one in labels["annotations"] if one["category_id"] != CATEGORY_IDS[2]]
    save_yolo(labels, "labels", (0, 2, 1))
    assert 10 < points(None) < 50


def test_a_decoder_may_leave_out_masks_where_it_finds_nothing(labels):
    for one in labels["annotations"]:
        one["segmentation"] = [outline_in(one["bbox"], np.random.default_rng(0))]
    first = intaglio.load("m.itg").run(intaglio.Frame(scene(0)[0], "rgb"))["output0"]

    def decode(outputs):
        if np.array_equal(outputs["output0"], first):
            return {"boxes": [], "scores": [], "classes": []}
        return {"boxes": [[0, 16, 16, 32]], "scores": [1], "classes": [0], "masks": np.ones((1, 4, 4))}

    assert "mask_map" in intaglio.evaluate(
        "m.itg", "images", save_json("labels.json", labels), decoder=decode
    )


def test_the_labels_of_another_split_are_refused(labels):
    wanted = points(save_json("labels.json", labels))
    for image in labels["images"]:
        image["file_name"] = "train/" + image["file_name"]
    shutil.copytree("images", "train")
    assert points(save_json("labels.json", labels)) == wanted
    shutil.copy("images/00.png", "train/04.png")
    with raises_naming("train/04.png", "another photograph"):
        points("labels.json")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"0 0.5 0.5 0.2 0.2\n3 0.5 0.5 0.2 0.2", ["line 2", "class 3"]),
        (b"0 40 40 20 20", ["line 1", "in pixels"]),
        (b"0 0,5 0,5 0,2 0,2", ["'0,5' is not a number"]),
        (b"red 0.5 0.5 0.2 0.2", ["'red' is not a class's number"]),
        (b"0 0.5 0.5 0.2", ["too few"]),
        ("0 0.5 0.5 0.2 0.2".encode("utf-16"), ["UTF-16"]),
    ],
)
def test_a_bad_line_is_named(labels, content, words):
    Path("images/03.txt").write_bytes(content)
    with raises_naming("03.txt", *words):
        points(None)


def test_labels_for_other_photographs_are_refused(labels):
    labels["images"][2]["width"] = 640
    with raises_naming("02.png", "128 by 64", "640 by 64"):
        points(save_json("labels.json", labels))
    labels["annotations"][0]["category_id"] = 0
    with raises_naming("unknown category_id 0"):
        points(save_json("labels.json", labels))
    refuse("eval", "m.itg", "--data", "images", naming=["--labels", "--against"])


def test_the_command_puts_float_beside_a_file_that_has_lost_a_class(labels):
    save_json("labels.json", labels)
    wanted = points("labels.json")
    broken = cell_detector()
    weights = (
        onnx.numpy_helper.to_array(broken.graph.initializer[0]) * np.float32([1, 1, 0])[:, None, None, None]
    )
    broken.graph.initializer[0].CopyFrom(
        onnx.numpy_helper.from_array(weights, broken.graph.initializer[0].name)
    )
    intaglio.compile(broken, precision="float", output="m.itg")
    command = ["eval", "m.itg", "--data", "images", "--against", "m.onnx"]
    scores = json.loads(succeed(*command, "--labels", "labels.json", "--json").stdout)
    assert scores["float_map"] == wanted
    assert scores["loss"] == pytest.approx(wanted - scores["map"])
    assert 0 < scores["uncertainty"] < scores["loss"]
    assert row_of(succeed(*command).stdout, "mAP")[:3] == ["66.67", "100.00", "33.33"]


def colour_model(pools):
    b = Builder()
    x = b.input("x", [1, 3, 8, 8])
    return b.model(y=b.op("Flatten", b.op("GlobalAveragePool", x)) if pools else b.op("Identity", x))


def test_top1_from_folders_and_from_lists():
    intaglio.compile(
        colour_model(True), precision="float", std=255, head="classifier", classes=COLOURS, output="m.itg"
    )
    files = {"Red/a b.png": "red", "Red/c.png": "blue", "green/c.png": "green", "blue/d.png": "blue"}
    for name, colour in files.items():
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (9, 5), colour).save(Path("photos", name))
    assert intaglio.evaluate("m.itg", "photos")["top1"] == 75
    for content in [
        "Red/a b.png 0\nRed/c.png 2\ngreen/c.png 1\nd.png 1",
        "0;a b.png;red;x\n1;Red/c.png;blue;y\n2;green/c.png;green;z\n3;d.png;red;z",
        "0\ta b.png\n2\tRed/c.png\n1\tgreen/c.png\n0\td.png",
        '\ufefffile,label\r\n"a b.png",RED\r\nRed\\c.png,blue\r\ngreen/c.png, green\r\nd,red\r\n',
    ]:
        Path("list.csv").write_bytes(content.encode())
        assert intaglio.evaluate("m.itg", "photos", "list.csv")["top1"] == 75
    for content, words in [
        ("c.png\t1", ["both"]),
        ("d.png, 0, 0, 1", ["a flag for each"]),
        ("d.png\t3", ["line 1", "'3'"]),
        ("", ["none of the samples"]),
    ]:
        Path("list.csv").write_text(content)
        with raises_naming(*words):
            intaglio.evaluate("m.itg", "photos", "list.csv")


def test_folders_go_by_their_sorted_order_only_if_the_model_agrees():
    intaglio.compile(colour_model(True), precision="float", std=255, head="classifier", output="m.itg")
    for folder, colour in zip("abc", COLOURS, strict=True):
        Path("photos", folder).mkdir(parents=True)
        for number in range(5):
            Image.new("RGB", (9, 5), colour).save(f"photos/{folder}/{number}.png")
    assert intaglio.evaluate("m.itg", "photos")["top1"] == 100
    Path("photos/b").rename("photos/d")
    with raises_naming("another order", "class 1 for class 2"):
        intaglio.evaluate("m.itg", "photos")


def test_numbered_folders_are_checked_against_the_order_of_their_spelling():
    spelled = sorted(map(str, range(12)))
    b = Builder()
    level = b.op("ReduceMax", b.input("x", [1, 3, 2, 2]), keepdims=0)
    scores = b.op("Neg", b.op("Abs", b.op("Sub", level, np.float32([spelled]))))
    intaglio.compile(b.model(y=scores), precision="float", std=1, head="classifier", output="m.itg")
    for folder in spelled:
        Path("photos", folder).mkdir(parents=True)
        for number in range(5):
            Image.new("L", (2, 2), int(folder)).save(f"photos/{folder}/{number}.png")
    with raises_naming("another order", "--classes"):
        intaglio.evaluate("m.itg", "photos")
    assert intaglio.evaluate("m.itg", "photos", classes=spelled)["top1"] == 100


@pytest.mark.parametrize("mode", ["L", "P"])
def test_miou_leaves_out_unlabelled_pixels(mode):
    intaglio.compile(colour_model(False), precision="float", std=255, head="semantic", output="m.itg")
    found = np.uint8(np.arange(8) >= 4)[:, None].repeat(8, axis=1)
    truth = Image.fromarray(np.uint8([0, 0, 1, 1, 1, 1, 255, 255])[:, None].repeat(8, axis=1))
    if mode == "P":
        truth.putpalette(np.random.default_rng(0).integers(0, 256, 768).tolist())
    for folder, picture in {
        "photos": Image.fromarray(255 * np.eye(3, dtype="u1")[found]),
        "masks": truth,
    }.items():
        Path(folder).mkdir()
        picture.save(Path(folder, "a.png"))
    assert intaglio.evaluate("m.itg", "photos", "masks")["miou"] == pytest.approx(50)


def test_white_is_a_class_only_where_no_mask_has_another():
    intaglio.compile(giving(y=np.zeros((4, 4))), precision="float", std=255, head="semantic", output="m.itg")
    for folder in ("photos", "masks"):
        Path(folder).mkdir()
        Image.fromarray(np.uint8([[0, 255]])).save(Path(folder, "a.png"))
    assert intaglio.evaluate("m.itg", "photos", "masks")["miou"] == pytest.approx(25)
    for folder in ("photos", "masks"):
        Image.fromarray(np.uint8([[0, 0, 1, 255]])).save(Path(folder, "b.png"))
    assert intaglio.evaluate("m.itg", "photos", "masks")["miou"] == pytest.approx(37.5)


def test_batches_calibrate_a_model_with_a_head():
    b = Builder()
    table = b.op("Reshape", b.conv(b.input("x", ["n", 3, 4, 4]), 7), [0, 7, 16])
    model = with_metadata(b.model(y=table), author="Ultralytics", task="detect")
    samples = [{"x": np.random.default_rng(seed).random((2, 3, 4, 4), "f")} for seed in range(3)]
    assert intaglio.compile(model, samples, input_shapes={"x": "<=4x3x4x4"}).report()["agreement"] is None


def test_a_model_that_finds_nothing_has_no_agreement(labels):
    onnx.save(giving(y=np.zeros((7, 16))), "m.onnx")
    intaglio.compile("m.onnx", precision="float", std=255, head="ultralytics", output="m.itg")
    assert points(save_json("labels.json", labels)) == 0
    with raises_naming("finds nothing"):
        points(None, against="m.onnx")


def test_the_summary_and_the_report_speak_in_the_tasks_terms():
    save_scenes("images", 24)
    compilation = intaglio.compile(cell_detector(), "images")
    report = compilation.report()
    assert (report["agreement"]["metric"], report["agreement"]["points"]) == ("map", 100)
    assert "100.0 mAP" in str(compilation)
    assert [layer["module"] for layer in report["layers"]] == ["head.cls"]
