"""Small models with heads, whose findings are known without running them."""

import json
from pathlib import Path

import numpy as np
import onnx
from models import Builder
from PIL import Image

SIDE, CELL = 64, 16
COLOURS = ["red", "green", "blue"]
# With gaps, as COCO's have.
CATEGORY_IDS = [1, 3, 7]


def with_metadata(model, **properties):
    onnx.helper.set_model_props(model, {key: str(value) for key, value in properties.items()})
    return model


def giving(side=SIDE, **outputs):
    """Gives these arrays, with a batch axis, whatever the image is."""
    b = Builder()
    zero = b.op("Mul", b.op("ReduceMax", b.input("images", [1, 3, side, side]), keepdims=0), 0.0)

    def constant(array):
        array = np.asarray(array)[None]
        total = b.op("Add", zero, np.float32(array))
        return b.op("Cast", total, to=onnx.TensorProto.INT64) if array.dtype == np.int64 else total

    return b.model(**{name: constant(array) for name, array in outputs.items()})


def cell_detector(names=COLOURS, side=SIDE):
    """As Ultralytics exports it. Each cell of a grid is a box, whose scores are its colours."""
    b = Builder()
    means = np.float32(np.eye(3)[:, :, None, None] * np.ones((CELL, CELL)) / CELL**2)
    levels = b.op(
        "Conv", b.input("images", [1, 3, side, side]), means, strides=[CELL, CELL], name="/head/cls/Conv"
    )
    scores = b.op("Reshape", b.op("Sigmoid", b.op("Mul", b.op("Sub", levels, 0.65), 25.0)), [1, 3, -1])
    y, x = np.mgrid[CELL / 2 : side : CELL, CELL / 2 : side : CELL].reshape(2, -1)
    boxes = np.float32([[x, y, np.full_like(x, CELL), np.full_like(x, CELL)]])
    model = b.model(output0=b.op("Concat", boxes, scores, axis=1))
    return with_metadata(model, author="Ultralytics", task="detect", names=dict(enumerate(names)))


def scene(seed):
    """A photograph that the letterbox halves and pads by one cell, and its [colour, left, top, side]s."""
    random = np.random.default_rng(seed)
    pixels = random.integers(0, 60, (SIDE, 2 * SIDE, 3), np.uint8)
    objects = []
    for cell in random.choice(8, 3, replace=False):
        colour, left, top = int(random.integers(3)), int(cell % 4 * 2 * CELL), int(cell // 4 * 2 * CELL)
        pixels[top : top + 2 * CELL, left : left + 2 * CELL, colour] = random.integers(190, 256)
        objects.append([colour, left, top, 2 * CELL])
    return pixels, objects


def save_scenes(folder, count=12):
    """Gives COCO's labels. They are a little off, some are of another class, and one in seven is a crowd."""
    Path(folder).mkdir(parents=True)
    random = np.random.default_rng(0)
    categories = [{"id": number, "name": name} for number, name in zip(CATEGORY_IDS, COLOURS, strict=True)]
    labels = {"info": {}, "images": [], "annotations": [], "categories": categories}
    for index in range(count):
        pixels, objects = scene(index)
        Image.fromarray(pixels).save(Path(folder, f"{index:02}.png"))
        labels["images"].append(
            {"id": index + 5, "file_name": f"{index:02}.png", "width": 2 * SIDE, "height": SIDE}
        )
        for colour, left, top, side in objects:
            box = [left + int(random.integers(4)), top, side - 4, side - int(random.integers(7))]
            number = len(labels["annotations"]) + 1
            category = CATEGORY_IDS[(colour + (number % 5 == 0)) % 3]
            labels["annotations"].append(
                {"id": number, "image_id": index + 5, "category_id": category, "bbox": box}
                | {"area": box[2] * box[3], "iscrowd": int(number % 7 == 0)}
            )
    return labels


def save_json(path, value):
    Path(path).write_text(json.dumps(value))
    return path
