"""Other toolchains' forms of NMS, against twins that use torchvision's."""

import intaglio
import numpy as np
import pytest
import torch
from checks import raises_naming, run_everywhere
from models import Builder
from torchvision.ops import batched_nms, box_convert, nms

IMAGES, BOXES, CLASSES, MOST = 2, 40, 3, 60


def scene(box_classes=1):
    random = np.random.default_rng(3)
    corners = random.uniform(-0.1, 0.7, (IMAGES, BOXES, box_classes, 2))
    boxes = np.concatenate([corners, corners + random.uniform(0.2, 0.5, corners.shape)], -1)
    return np.float32(boxes), np.float32(random.uniform(0, 1, (IMAGES, BOXES, CLASSES)))


def run_plugin(op_type, outputs, *arrays, **attributes):
    b = Builder()
    inputs = {b.input(f"x{index}", array.shape): array for index, array in enumerate(arrays)}
    results = b.op(op_type, *inputs, outputs=outputs, **attributes)
    names = {f"y{index}": name for index, name in enumerate(results if outputs > 1 else [results])}
    found = run_everywhere(intaglio.compile(b.model(**names), precision="float"), inputs)
    return [found[name] for name in names]


def detections(boxes, scores, most=MOST, background=-1, across=False, candidates=BOXES):
    """One image's boxes, scores, classes and box numbers, at a score of 0.5 and an overlap of 0.4."""
    is_candidate = np.argsort(np.argsort(-scores, 0), 0) < candidates
    numbers, classes = np.nonzero((scores > 0.5) & is_candidate & (np.arange(CLASSES) != background))
    boxes = np.broadcast_to(boxes, (BOXES, CLASSES, 4))[numbers, classes]
    scores = scores[numbers, classes]
    kept = batched_nms(*map(torch.tensor, (boxes, scores, classes * (not across))), 0.4).numpy()[:most]
    return boxes[kept], scores[kept], classes[kept], numbers[kept]


def assert_padded(found, wanted, filler):
    np.testing.assert_allclose(found[: len(wanted)], wanted, atol=1e-6)
    assert (found[len(wanted) :] == filler).all()


def efficient_nms(*arrays, most=MOST, **attributes):
    limits = {"max_output_boxes": most, "iou_threshold": 0.4, "score_threshold": 0.5}
    return run_plugin("EfficientNMS_TRT", 4, *arrays, domain="TRT", **limits, **attributes)


def assert_detections(outputs, boxes, scores, filler, **options):
    for image, (count, *fields) in enumerate(zip(*outputs, strict=True)):
        wanted = detections(boxes[image], scores[image], **options)
        assert count.tolist() == [len(wanted[0])]
        for found, field, padding in zip(fields, wanted[:3], (0, 0, filler), strict=True):
            assert_padded(found, field, padding)


@pytest.mark.parametrize("box_classes", [1, CLASSES])
@pytest.mark.parametrize(("most", "background", "across"), [(MOST, -1, 0), (5, 1, 0), (MOST, 0, 1)])
def test_efficient_nms(box_classes, most, background, across):
    boxes, scores = scene(box_classes)
    given = boxes[:, :, 0] if box_classes == 1 else boxes
    outputs = efficient_nms(given, scores, most=most, background_class=background, class_agnostic=across)
    assert [output.dtype for output in outputs] == [np.int32, np.float32, np.float32, np.int32]
    assert_detections(outputs, boxes, scores, 0, most=most, background=background, across=across)


def test_efficient_nms_decodes_anchors_and_logits():
    boxes, scores = scene()
    centred = box_convert(torch.tensor(boxes[:, :, 0]), "xyxy", "cxcywh").numpy()
    anchors = np.float32(np.random.default_rng(0).uniform(0.3, 0.6, (1, BOXES, 4)))
    offsets = (centred[..., :2] - anchors[..., :2]) / anchors[..., 2:]
    coded = np.concatenate([offsets, np.log(centred[..., 2:] / anchors[..., 2:])], -1)
    outputs = efficient_nms(coded, np.log(scores / (1 - scores)), anchors, box_coding=1, score_activation=1)
    assert_detections(outputs, boxes, scores, 0)


@pytest.mark.parametrize("op_type", ["BatchedNMS_TRT", "BatchedNMSDynamic_TRT"])
@pytest.mark.parametrize("candidates", [7, BOXES])
def test_batched_nms(op_type, candidates):
    boxes, scores = scene()
    limits = {"topK": candidates, "keepTopK": MOST, "iouThreshold": 0.4, "scoreThreshold": 0.5}
    outputs = run_plugin(op_type, 4, boxes, scores, clipBoxes=0, **limits)
    assert_detections(outputs, boxes, scores, -1, candidates=candidates)
    np.testing.assert_array_equal(run_plugin(op_type, 4, boxes, scores, **limits)[1], outputs[1].clip(0, 1))


def test_mmdeploys_batched_nms():
    boxes, scores = scene()
    limits = {"topk": 9, "keep_topk": MOST, "iou_threshold": 0.4, "score_threshold": 0.5}
    outputs = run_plugin("TRTBatchedNMS", 3, boxes, scores, domain="mmdeploy", **limits)
    for image, (rows, classes, numbers) in enumerate(zip(*outputs, strict=True)):
        wanted = detections(boxes[image], scores[image], candidates=9)
        assert_padded(rows, np.column_stack(wanted[:2]), 0)
        assert_padded(classes, wanted[2], -1)
        assert_padded(numbers, wanted[3], -1)


@pytest.mark.parametrize("offset", [0, 1])
def test_mmcvs_nms(offset):
    boxes, scores = scene()
    boxes, scores = 10 * boxes[0, :, 0], scores[0, :, 0]
    (kept,) = run_plugin(
        "NonMaxSuppression", 1, boxes, scores, domain="mmcv", iou_threshold=0.4, offset=offset
    )
    grown = boxes + np.float32([0, 0, offset, offset])
    assert kept.tolist() == nms(torch.tensor(grown), torch.tensor(scores), 0.4).tolist()


def test_scores_that_do_not_fit_the_boxes():
    boxes, scores = scene()
    with raises_naming("EfficientNMS_TRT", "do not fit"):
        efficient_nms(boxes, scores[:, 1:])


def test_an_unknown_operator_offers_to_cut_the_model():
    with raises_naming("Mystery_TRT", "--output-node"):
        run_plugin("Mystery_TRT", 1, scene()[1], domain="TRT")
