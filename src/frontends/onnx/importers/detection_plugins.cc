// The forms of non-maximum suppression that TensorRT, mmdeploy and mmcv define for themselves.
#include <cmath>

#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/float_twin.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

struct Selection {
  /// The most detections in one image. The outputs are padded to this many.
  int64_t most;
  float overlap_limit;
  /// A box stays only if its score is above this.
  float score_limit;
  int64_t background = -1;
  /// Only this many of each class's best boxes take part, if it is positive.
  int64_t candidates = 0;
  /// Whether a box also hides those of other classes.
  bool is_across_classes = false;
  /// Whether the second corner is the last pixel inside the box, which adds 1 to each side.
  bool counts_pixels = false;
};

/// The fields have the same leading axes, and `boxes` ends in an axis of 4.
struct Detections {
  Node* boxes;
  Node* scores;
  Node* classes;
  /// The number of each box in the input.
  Node* numbers;

  template <class Change>
  [[nodiscard]] Detections map(Change change) const {
    return {change(boxes), change(scores), change(classes), change(numbers)};
  }
};

/// Rows of (batch, class, box), as NonMaxSuppression gives them.
Node* suppress(const Call& call, Node* boxes, Node* scores, const Selection& selection) {
  Graph& graph = call.graph();
  FloatTwin standard(call, "NonMaxSuppression");
  standard.node.attributes["center_point_box"] = call.integer("center_point_box", 0);
  return standard({selection.counts_pixels ? add(boxes, list(graph, std::vector<float>{0, 0, 1, 1})) : boxes,
                   scores, length_of(graph, {selection.most}),
                   filled(graph, DType::f32, {}, selection.overlap_limit),
                   filled(graph, DType::f32, {}, selection.score_limit)});
}

/// Takes the entries at [row][column] of a table, in which an axis of 1 stands for all.
Node* pick(Node* table, Node* rows, Node* columns) {
  const auto along = [&](Node* indices, int64_t axis) {
    return table->shape()[axis] == 1 ? mul(indices, 0.0) : indices;
  };
  Node* places = add(mul(along(rows, 0), length_of(table, 1)), along(columns, 1));
  return gather_shaped(merge_axes(table, 0, 2), 0, places);
}

/// Candidates have the axes [group][box], and compete within their group. A field that is the same along an
/// axis has one entry there.
Detections candidates_of(Node* boxes, Node* scores, const Selection& selection) {
  Graph& graph = *boxes->graph;
  Shape classes = iota(scores->shape()[1]);
  std::erase(classes, selection.background);
  require(!classes.empty(), "it has no class but the background");
  Detections all{move_axis(boxes->shape()[1] == 1 ? boxes : gather(boxes, 1, classes), 1, 0),
                 swap_last_axes(gather(scores, 1, classes)), unsqueeze(list(graph, classes), 1),
                 unsqueeze(counting(graph, boxes->type.dim(0)), 0)};
  const auto narrowed = [&](Node* groups, Node* places) {
    return all.map([&](Node* field) { return pick(field, groups, places); });
  };
  Node* groups = positions_along(*all.scores, 0);
  if (selection.candidates > 0 && selection.candidates < boxes->shape()[0])
    return narrowed(groups, top_indices(all.scores, 1, selection.candidates, true));
  if (!selection.is_across_classes) return all;
  // A box that all classes share would hide itself in all but its best.
  if (boxes->shape()[1] == 1) return narrowed(top_indices(all.scores, 0, 1, true), all.numbers);
  return narrowed(groups, all.numbers).map([](Node* field) { return unsqueeze(merge_axes(field, 0, 2), 0); });
}

/// One image's detections, best first.
Detections select(const Call& call, const Detections& candidates, const Selection& selection) {
  const bool shares_boxes = candidates.boxes->shape()[0] == 1;
  Node* rows =
      suppress(call, candidates.boxes, unsqueeze(candidates.scores, shares_boxes ? 0 : 1), selection);
  const auto take = [&](Node* field) {
    return pick(field, entry_of(rows, 1, shares_boxes ? 1 : 0), entry_of(rows, 1, 2));
  };
  const Dim kept = bounded_dim(length_of(rows, 0), std::min(selection.most, rows->shape()[0]));
  rows = gather(rows, 0, limit(top_indices(take(candidates.scores), 0, kept.size, true), 0, kept));
  return candidates.map(take);
}

Node* padded(Node* list, int64_t length, double filler) {
  Shape rest = list->shape();
  rest[0] = length - rest[0];
  Node* whole = concat(
      {unlimit(filler == 0 ? list : sub(list, filler)), filled(*list->graph, list->dtype(), rest, 0)}, 0);
  return filler == 0 ? whole : add(whole, filler);
}

struct Batch {
  /// [image][1], in int32.
  Node* counts;
  /// [image][detection]. Boxes and scores are padded with 0, and the others with the plugin's filler.
  Detections detections;
};

/// `boxes` are [image][box][class or 1][4], and `scores` are [image][box][class].
Batch detect(const Call& call, Node* boxes, Node* scores, const Selection& selection, double filler) {
  require(boxes->rank() == 4 && scores->rank() == 3 && boxes->shape()[3] == 4 && scores->size() > 0 &&
              boxes->shape()[0] == scores->shape()[0] && boxes->shape()[1] == scores->shape()[1] &&
              (boxes->shape()[2] == 1 || boxes->shape()[2] == scores->shape()[2]),
          "its boxes of shape ", call.input(0)->shape(), " do not fit its scores of shape ", scores->shape());
  require(selection.most > 0, "it keeps ", selection.most, " boxes");
  for (const Node* input : {boxes, scores}) {
    for (const int64_t axis : iota(input->rank())) require_static(*input, axis, "this plugin");
  }
  std::array<std::vector<Node*>, 5> parts;
  for (int64_t image = 0; image < boxes->shape()[0]; ++image) {
    const Detections found = select(
        call, candidates_of(entry_of(boxes, 0, image), entry_of(scores, 0, image), selection), selection);
    const std::array fields = {
        reshape(length_of(found.scores, 0), {1}), padded(found.boxes, selection.most, 0),
        padded(found.scores, selection.most, 0), padded(found.classes, selection.most, filler),
        padded(found.numbers, selection.most, filler)};
    for (size_t i = 0; i < fields.size(); ++i) parts[i].push_back(unsqueeze(fields[i], 0));
  }
  const auto integers = [&](size_t i) { return cast(concat(parts[i], 0), DType::i32); };
  return {integers(0), {concat(parts[1], 0), concat(parts[2], 0), integers(3), integers(4)}};
}

/// Applies EfficientNMS's anchors, if it has any, and gives corners.
Node* decoded_corners(const Call& call, Node* boxes) {
  const auto half = [](Node* x, int64_t which) { return slice(x, 3, 2 * which, 2); };
  Node* anchors = call.has_input(2) ? unsqueeze(call.input(2), 2) : nullptr;
  if (call.integer("box_coding", 0) == 0) {
    const auto ordered = [&](Node* x) {
      return concat({min(half(x, 0), half(x, 1)), max(half(x, 0), half(x, 1))}, 3);
    };
    return anchors == nullptr ? boxes : add(ordered(boxes), ordered(anchors));
  }
  Node* centres = half(boxes, 0);
  Node* sizes = half(boxes, 1);
  if (anchors != nullptr) {
    centres = add(mul(centres, half(anchors, 1)), half(anchors, 0));
    sizes = mul(apply(Function::exp, {sizes}), half(anchors, 1));
  }
  return concat({sub(centres, mul(sizes, 0.5)), add(centres, mul(sizes, 0.5))}, 3);
}

Results efficient_nms(const Call& call) {
  Node* boxes = call.input(0)->rank() == 3 ? unsqueeze(call.input(0), 2) : call.input(0);
  require(boxes->rank() == 4 && boxes->shape()[3] == 4, "its boxes have the shape ", call.input(0)->shape());
  Node* scores = call.flag("score_activation") ? apply(Function::sigmoid, {call.input(1)}) : call.input(1);
  // It keeps a score that equals its threshold.
  const Selection selection{.most = call.get<int64_t>("max_output_boxes"),
                            .overlap_limit = call.get<float>("iou_threshold"),
                            .score_limit = std::nextafter(call.get<float>("score_threshold"), -INFINITY),
                            .background = call.integer("background_class", -1),
                            .is_across_classes = call.flag("class_agnostic")};
  const auto [counts, found] = detect(call, decoded_corners(call, boxes), scores, selection, 0);
  return std::vector{counts, found.boxes, found.scores, found.classes};
}

/// Some exporters give the scores an axis of 1, before or after the classes.
Node* scores_by_class(const Call& call) {
  return call.input(1)->rank() == 4 ? merge_axes(call.input(1), 2, 2) : call.input(1);
}

Results batched_nms(const Call& call) {
  const bool is_normalized = call.flag("isNormalized", true);
  const Selection selection{.most = call.get<int64_t>("keepTopK"),
                            .overlap_limit = call.get<float>("iouThreshold"),
                            .score_limit = call.get<float>("scoreThreshold"),
                            .background = call.integer("backgroundLabelId", -1),
                            .candidates = call.get<int64_t>("topK"),
                            .counts_pixels = !is_normalized && call.flag("caffeSemantics", true)};
  const auto [counts, found] = detect(call, call.input(0), scores_by_class(call), selection, -1);
  return std::vector{counts,
                     is_normalized && call.flag("clipBoxes", true) ? clamp(found.boxes, 0, 1) : found.boxes,
                     found.scores, cast(found.classes, DType::f32)};
}

Results mmdeploy_nms(const Call& call) {
  const Selection selection{.most = call.get<int64_t>("keep_topk"),
                            .overlap_limit = call.get<float>("iou_threshold"),
                            .score_limit = call.get<float>("score_threshold"),
                            .background = call.integer("background_label_id", -1),
                            .candidates = call.get<int64_t>("topk")};
  const Detections found = detect(call, call.input(0), scores_by_class(call), selection, -1).detections;
  Node* boxes =
      call.flag("is_normalized") && call.flag("clip_boxes") ? clamp(found.boxes, 0, 1) : found.boxes;
  return std::vector{concat({boxes, unsqueeze(found.scores, 2)}, 2), found.classes, found.numbers};
}

/// It is the standard operator with attributes for inputs, or else takes one list of boxes and gives indices.
Results mmcv_nms(const Call& call) {
  Node* boxes = call.input(0);
  const int64_t most = call.integer("max_output_boxes_per_class", 0);
  const Selection selection{.most = most > 0 ? most : boxes->size() / 4,
                            .overlap_limit = call.real("iou_threshold", 0),
                            .score_limit = call.real("score_threshold", -INFINITY),
                            .counts_pixels = call.flag("offset")};
  if (boxes->rank() == 3) return cast(suppress(call, boxes, call.input(1), selection), DType::i32);
  return entry_of(suppress(call, with_rank(boxes, 3), with_rank(call.input(1), 3), selection), 1, 2);
}

}  // namespace

std::vector<Importer> detection_plugin_importers() {
  constexpr std::string_view kEfficient = "static shapes; all scores take part, and not only the best 4096";
  constexpr std::string_view kBatched = "static shapes";
  return {
      {"BatchedNMSDynamic_TRT", batched_nms, Runs::exactly, kBatched},
      {"BatchedNMS_TRT", batched_nms, Runs::exactly, kBatched},
      {"EfficientNMS_TRT", efficient_nms, Runs::exactly, kEfficient},
      {"TRT.BatchedNMSDynamic_TRT", batched_nms, Runs::exactly, kBatched},
      {"TRT.BatchedNMS_TRT", batched_nms, Runs::exactly, kBatched},
      {"TRT.EfficientNMS_TRT", efficient_nms, Runs::exactly, kEfficient},
      {"mmcv.NonMaxSuppression", mmcv_nms, Runs::exactly, "a bounded result"},
      {"mmdeploy.TRTBatchedNMS", mmdeploy_nms, Runs::exactly, kBatched},
  };
}

}  // namespace intaglio::onnx
