#include "compiler/heads/decoding.h"

#include <cmath>

#include "compiler/heads/candidates.h"
#include "compiler/heads/image_input.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/interpolation.h"
#include "support/dtype.h"

namespace intaglio::heads {
namespace {

using namespace ops;
using onnx::entry_of;

/// The detections that may be kept. Each is a class and a score for one row of the candidates.
struct Pairs {
  Node* rows;
  Node* scores;
  Node* classes;
};

Pairs pairs_of(const Candidates& candidates, const Selection& selection) {
  Node* scores = candidates.scores;
  Node* all = counting(*scores->graph, scores->type.dim(0));
  if (candidates.classes != nullptr) return {all, scores, candidates.classes};
  if (selection.most_pairs == 0)
    return {all, squeeze(reduce(scores, 1, Reduction::max), 1), squeeze(top_indices(scores, 1, 1, true), 1)};
  Node* flat = reshape(scores, {scores->size()});
  Node* best = top_indices(flat, 0, std::min(selection.most_pairs, flat->size()), true);
  const auto classes = static_cast<double>(candidates.class_count);
  return {div(best, classes), gather(flat, 0, best), ops::apply(Function::fmod, {best, classes})};
}

/// Moves each class's boxes to a tile of their own, so that one NMS serves all and sorts them together. The
/// tiles form a square, which keeps the coordinates small enough for floats.
Node* apart_by_class(Node* boxes, Node* classes, int64_t class_count, Extent input) {
  const auto side = static_cast<int64_t>(std::ceil(std::sqrt(class_count)));
  const int64_t tile = 4 * std::max<int64_t>({input.width, input.height, 1024});
  std::vector<float> offsets;
  for (int64_t number = 0; number < class_count; ++number) {
    const auto [x, y] = std::pair<float, float>(number % side * tile, number / side * tile);
    offsets.insert(offsets.end(), {x, y, x, y});
  }
  return add(boxes, gather(boxes->graph->add_constant(Tensor({class_count, 4}, offsets)), 0, classes));
}

/// The places of the pairs that stay, best first.
Node* survivors_of(const Candidates& candidates, const Pairs& pairs, const Selection& selection,
                   Extent input) {
  // A model that has chosen its boxes gives up to 300, all of which count. No IoU is above 2.
  constexpr int64_t kMostChosen = 300;
  constexpr float kNoSuppression = 2;
  Graph& graph = *pairs.rows->graph;
  Node* boxes = gather(candidates.boxes, 0, pairs.rows);
  if (candidates.has_duplicates) boxes = apart_by_class(boxes, pairs.classes, candidates.class_count, input);
  const int64_t most =
      std::min(candidates.has_duplicates ? selection.most_kept : kMostChosen, boxes->shape()[0]);
  const auto number = [&](float value) { return filled(graph, DType::f32, {}, value); };
  Node* rows = graph.add(kSuppress,
                         {with_rank(boxes, 3), with_rank(pairs.scores, 3), length_of(graph, {most}),
                          number(candidates.has_duplicates ? selection.max_overlap : kNoSuppression),
                          number(selection.min_score)},
                         {{"centered", int64_t{0}}, {"capacity", most}});
  Node* places = entry_of(rows, 1, 2);
  return limit(places, 0, count_true(compare(Function::less_equal, 0.0, places)));
}

Node* keypoints_of(const Head& head, Node* extras) {
  Node* points = onnx::split_axis(extras, 1, {{head.keypoints}, {head.keypoint_columns}});
  if (head.keypoint_columns == 3) return points;
  Node* ones = filled(*extras->graph, DType::f32, {1, head.keypoints, 1}, 1);
  return concat({points, expand_to(ones, {points->type.dim(0), {head.keypoints}, {1}})}, 2);
}

/// Each is a grid over the whole input, whose logits are positive where the object is.
Node* masks_of(Node* coefficients, Node* prototypes) {
  return onnx::split_axis(matmul(coefficients, onnx::merge_axes(prototypes, 1, 2)), 1,
                          {prototypes->type.dim(1), prototypes->type.dim(2)});
}

int64_t add_detections(const Head& head, std::span<Node* const> outputs, const Selection& selection,
                       Extent input) {
  Graph& graph = *outputs[0]->graph;
  const Candidates candidates = candidates_of(head, outputs, input);
  const Pairs pairs = pairs_of(candidates, selection);
  Node* kept = survivors_of(candidates, pairs, selection, input);
  Node* rows = gather(pairs.rows, 0, kept);
  graph.add_output(kBoxes, gather(candidates.boxes, 0, rows));
  graph.add_output(kScores, gather(pairs.scores, 0, kept));
  graph.add_output(kClasses, gather(pairs.classes, 0, kept));
  if (head.keypoints > 0 && candidates.extras != nullptr)
    graph.add_output(kKeypoints, keypoints_of(head, gather(candidates.extras, 0, rows)));
  if (candidates.prototypes != nullptr && selection.has_masks)
    graph.add_output(kMasks, masks_of(gather(candidates.extras, 0, rows), candidates.prototypes));
  return candidates.class_count;
}

/// A boolean of rank 1. Nothing in a file says whether a sigmoid or a softmax has come before.
Node* lie_from_0_to_1(Node* values) {
  Node* furthest = onnx::reduce_over(ops::apply(Function::abs, {sub(values, 0.5)}),
                                     onnx::axes_from(*values, 0), Reduction::max);
  return compare(Function::less_equal, reshape(furthest, {1}), 0.51);
}

int64_t add_best_classes(Node* output) {
  constexpr int64_t kBest = 5;
  require(output->rank() > 0 && output->size() > 1 && output->size() == std::ranges::max(output->shape()),
          "its first output must have one score for each class");
  Node* values = cast(reshape(output, {output->size()}), DType::f32);
  Node* best = top_indices(values, 0, std::min(kBest, values->size()), true);
  output->graph->add_output(kScores,
                            gather(where(lie_from_0_to_1(values), values, softmax(values, 0)), 0, best));
  output->graph->add_output(kClasses, best);
  return values->size();
}

/// Coarse scores are enlarged before they are compared, as segmenters are trained and evaluated.
Node* enlarged(Node* scores, Extent input) {
  for (const auto& [axis, size] : {std::pair<int64_t, int64_t>(1, input.height), {2, input.width}}) {
    const int64_t own = scores->shape()[axis];
    if (own >= size) continue;
    scores = onnx::interpolate(scores, {.mode = "linear", .coordinates = "half_pixel"},
                               onnx::ResizedAxis{.axis = axis,
                                                 .input = own,
                                                 .output = size,
                                                 .scale = static_cast<float>(size) / static_cast<float>(own),
                                                 .has_exact_ratio = true});
  }
  return scores;
}

int64_t add_class_map(Node* output, Extent input) {
  Graph& graph = *output->graph;
  require(output->rank() == 2 || output->rank() == 3,
          "its first output must be a map of scores or of classes");
  Node* scores = with_rank(output, 3);
  // A map's sides have the image's ratio, so they tell whether the classes come last.
  const Shape& shape = scores->shape();
  const auto misfit = [&](size_t axis) {
    return std::abs(shape[axis] * input.width - shape[axis + 1] * input.height) * shape[2 - 2 * axis];
  };
  if (output->rank() == 3 && misfit(0) < misfit(1)) scores = move_axis(scores, 2, 0);
  const int64_t channels = scores->shape()[0];
  if (!is_float(scores->dtype())) {
    require(channels == 1, "a map of class numbers must have one channel");
    graph.add_output(kClassMap, cast(squeeze(scores, 0), DType::i32));
    return 0;
  }
  scores = enlarged(cast(scores, DType::f32), input);
  Node* classes = channels > 1
                      ? top_indices(scores, 0, 1, true)
                      : compare(Function::less, mul(cast(lie_from_0_to_1(scores), DType::f32), 0.5), scores);
  graph.add_output(kClassMap, cast(squeeze(classes, 0), DType::i32));
  return std::max<int64_t>(channels, 2);
}

std::string shapes_text(const Graph& graph) {
  return join(graph.outputs(), ", ", [](const GraphOutput& output) {
    return text(quote(output.name), " (", output.value->shape(), ")");
  });
}

}  // namespace

Selection for_showing(std::optional<float> min_score) {
  Selection selection = kForShowing;
  selection.min_score = min_score.value_or(selection.min_score);
  if (!(selection.min_score >= 0 && selection.min_score <= 1))
    fail(ErrorKind::invalid_argument, "--min-score is ", selection.min_score, ". Give a number from 0 to 1.");
  return selection;
}

int64_t decode_outputs(Graph& graph, const Head& head, const Selection& selection, Extent input) {
  const std::string shapes = shapes_text(graph);
  try {
    graph.set_sources({kDecodingSource});
    std::vector<Node*> outputs;
    for (const auto& [name, value] : graph.outputs()) {
      if (head.task() != Task::detection && !outputs.empty()) break;
      require(value->rank() > 0 && value->type.dim(0) == Dim{1}, "each output must have a fixed batch of 1");
      outputs.push_back(squeeze(value, 0));
    }
    require(!outputs.empty(), "it has no output");
    graph.clear_outputs();
    const int64_t classes = head.task() == Task::detection ? add_detections(head, outputs, selection, input)
                            : head.task() == Task::classification ? add_best_classes(outputs[0])
                                                                  : add_class_map(outputs[0], input);
    graph.prune();
    return classes;
  } catch (const Error& error) {
    fail(ErrorKind::invalid_argument, "the head ", head.word(), " does not fit a model that gives ", shapes,
         ": ", error.what(), ". Give another --head, or in Python a decoder of your own.");
  }
}

void fit_head(Head& head, std::span<const TensorSpec> inputs, std::span<const TensorSpec> outputs) {
  const ImageInput image(inputs, head);
  Graph graph;
  for (const TensorSpec& output : outputs) {
    Shape shape = output.shape;
    if (std::ranges::count(output.bounded_axes, 0) > 0) shape[0] = 1;
    graph.add_output(output.name, graph.add_input(output.name, {output.dtype, shape}));
  }
  head.class_count = decode_outputs(graph, head, kForShowing, image.capacity);
  if (head.class_count == 0) head.class_count = std::ssize(head.class_names);
  // Hugging Face's DETR may also name the logit for no object, and a mask's one class has no name for the
  // rest.
  if (head.layout == Layout::detr && std::ssize(head.class_names) == head.class_count + 1)
    head.class_names.pop_back();
  if (head.layout == Layout::semantic && head.class_count == 2 && head.class_names.size() == 1)
    head.class_names.insert(head.class_names.begin(), "background");
  if (!head.class_names.empty() && std::ssize(head.class_names) != head.class_count) {
    fail(ErrorKind::invalid_argument, "there are ", head.class_names.size(), " names, but the head ",
         head.word(), " finds ", head.class_count, " classes in the outputs. Check --classes and --head.");
  }
}

void add_decoding(Graph& graph, const std::optional<Head>& head, std::span<const TensorSpec> inputs) {
  if (!head || !head->decoded_above) return;
  const ImageInput image(inputs, *head);
  with_context("--decode", [&] {
    decode_outputs(graph, *head, for_showing(head->decoded_above),
                   image.spec.multiples.empty() ? image.capacity : Extent());
  });
}

}  // namespace intaglio::heads
