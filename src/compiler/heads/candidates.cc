#include "compiler/heads/candidates.h"

#include "compiler/ops/ops.h"
#include "frontends/onnx/importers/axes.h"
#include "support/dtype.h"

namespace intaglio::heads {
namespace {

using namespace ops;
using onnx::entry_of;

Node* corners_of(Node* centres, Node* sizes) {
  return concat({sub(centres, mul(sizes, 0.5)), add(centres, mul(sizes, 0.5))}, 1);
}

/// The table's first columns are a box's centre and its size.
Node* corners_of(Node* table) { return corners_of(slice(table, 1, 0, 2), slice(table, 1, 2, 2)); }

Node* in_pixels(Node* shares, Extent input) {
  require(input.width > 0, "its boxes are shares of the image, which so needs a fixed size");
  const auto [width, height] = std::pair<float, float>(input.width, input.height);
  return mul(shares, list(*shares->graph, std::vector{width, height, width, height}));
}

Node* first_table(std::span<Node* const> outputs) {
  require(outputs[0]->rank() == 2, "its first output must have a batch and two more axes");
  return cast(outputs[0], DType::f32);
}

/// Takes the keypoints or the mask coefficients off the end of the table. Returns the columns before them.
int64_t take_extras(const Head& head, std::span<Node* const> outputs, Node* table, int64_t fewest_others,
                    Candidates& candidates) {
  int64_t extras = head.keypoints * head.keypoint_columns;
  if (extras == 0 && outputs.size() == 2 && outputs[1]->rank() == 3) {
    candidates.prototypes = cast(outputs[1], DType::f32);
    extras = outputs[1]->shape()[0];
  }
  const int64_t others = table->shape()[1] - extras;
  require(others >= fewest_others, "each of its rows must have at least ", fewest_others + extras, " values");
  if (extras > 0) candidates.extras = slice(table, 1, others, extras);
  return others;
}

void take_class_scores(Node* scores, Candidates& candidates) {
  candidates.scores = scores;
  candidates.class_count = scores->shape()[1];
}

void take_chosen_class(Node* scores, Node* classes, Candidates& candidates) {
  candidates.scores = cast(scores, DType::f32);
  candidates.classes = cast(classes, DType::i64);
  candidates.has_duplicates = false;
}

Candidates of_ultralytics(const Head& head, std::span<Node* const> outputs) {
  Node* table = swap_last_axes(first_table(outputs));
  require(table->shape()[0] >= table->shape()[1] || !head.class_names.empty(),
          "its anchors must be along the last axis");
  Candidates candidates;
  const int64_t others = take_extras(head, outputs, table, 5, candidates);
  candidates.boxes = corners_of(table);
  take_class_scores(slice(table, 1, 4, others - 4), candidates);
  return candidates;
}

Candidates of_end_to_end(const Head& head, std::span<Node* const> outputs) {
  Node* table = first_table(outputs);
  Candidates candidates;
  require(take_extras(head, outputs, table, 6, candidates) == 6,
          "each of its rows must be two corners, a score and a class");
  candidates.boxes = slice(table, 1, 0, 4);
  take_chosen_class(entry_of(table, 1, 4), entry_of(table, 1, 5), candidates);
  return candidates;
}

/// YOLOX leaves its boxes relative to the cells of a pyramid, whose finest level has a stride of 8.
Node* yolox_corners(Node* table, Extent input) {
  require(input.width > 0, "its grid needs an image of a fixed size");
  std::vector<float> cells;
  std::vector<float> strides;
  const int64_t rows = table->shape()[0];
  for (int64_t stride = 8; stride <= 64 && std::ssize(strides) < rows; stride *= 2) {
    for (int64_t y = 0; y < input.height / stride; ++y) {
      for (int64_t x = 0; x < input.width / stride; ++x) {
        cells.insert(cells.end(), {static_cast<float>(x), static_cast<float>(y)});
        strides.push_back(static_cast<float>(stride));
      }
    }
  }
  require(std::ssize(strides) == rows, "it must have a row for each cell at strides of 8, 16 and 32");
  Graph& graph = *table->graph;
  Node* stride = graph.add_constant(Tensor({rows, 1}, strides));
  return corners_of(mul(add(slice(table, 1, 0, 2), graph.add_constant(Tensor({rows, 2}, cells))), stride),
                    mul(ops::apply(Function::exp, {slice(table, 1, 2, 2)}), stride));
}

Candidates with_objectness(const Head& head, std::span<Node* const> outputs, Extent input) {
  Node* table = first_table(outputs);
  require(table->shape()[0] >= table->shape()[1] || !head.class_names.empty(),
          "its anchors must come before its classes");
  Candidates candidates;
  const int64_t others = take_extras(head, outputs, table, 6, candidates);
  candidates.boxes = head.layout == Layout::yolox ? yolox_corners(table, input) : corners_of(table);
  take_class_scores(mul(slice(table, 1, 4, 1), slice(table, 1, 5, others - 5)), candidates);
  return candidates;
}

/// RT-DETR's, D-FINE's and DEIM's own exports give classes, corners and scores, in any order.
Candidates of_final_outputs(std::span<Node* const> outputs) {
  const auto only = [&](int64_t rank, bool is_number) {
    const auto fits = [&](const Node* output) {
      return output->rank() == rank && is_integer(output->dtype()) == is_number;
    };
    require(std::ranges::count_if(outputs, fits) == 1, "its three outputs must be classes, boxes and scores");
    return *std::ranges::find_if(outputs, fits);
  };
  Candidates candidates{.boxes = cast(only(2, false), DType::f32)};
  require(candidates.boxes->shape()[1] == 4, "a box must have four values");
  take_chosen_class(only(1, false), only(1, true), candidates);
  return candidates;
}

/// The first output has each query's logits and the second its box, unless only the first could be boxes.
Candidates of_queries(const Head& head, std::span<Node* const> outputs, Extent input) {
  Node* logits = first_table(outputs);
  Node* boxes = first_table(outputs.subspan(1));
  if (boxes->shape()[1] != 4) std::swap(logits, boxes);
  require(boxes->shape()[1] == 4 && logits->shape()[0] == boxes->shape()[0],
          "it must give logits and a box for each query");
  Candidates candidates{.boxes = in_pixels(corners_of(boxes), input), .has_duplicates = false};
  if (head.layout == Layout::rt_detr) {
    take_class_scores(ops::apply(Function::sigmoid, {logits}), candidates);
    return candidates;
  }
  // The last class means no object.
  candidates.class_count = logits->shape()[1] - 1;
  require(candidates.class_count > 0, "it must have a logit for no object, after those of the classes");
  Node* scores = slice(softmax(logits, 1), 1, 0, candidates.class_count);
  take_chosen_class(squeeze(reduce(scores, 1, Reduction::max), 1),
                    squeeze(top_indices(scores, 1, 1, true), 1), candidates);
  return candidates;
}

/// In Ultralytics' export a box is followed by a score and a class, or in older ones by each class's score.
Candidates of_query_table(std::span<Node* const> outputs, Extent input) {
  Node* table = first_table(outputs);
  const int64_t columns = table->shape()[1];
  require(columns > 4, "each of its rows must have a box and scores");
  Candidates candidates{.boxes = in_pixels(corners_of(table), input), .has_duplicates = false};
  if (columns != 6) {
    take_class_scores(slice(table, 1, 4, columns - 4), candidates);
    return candidates;
  }
  // An older export of two classes has six columns too, but its last is not whole numbers.
  Node* first = entry_of(table, 1, 4);
  Node* second = entry_of(table, 1, 5);
  Node* has_classes =
      reduce(compare(Function::equal, second, ops::apply(Function::round, {second})), 0, Reduction::min);
  take_chosen_class(where(has_classes, first, max(first, second)),
                    where(has_classes, second, cast(compare(Function::less, first, second), DType::f32)),
                    candidates);
  return candidates;
}

}  // namespace

Candidates candidates_of(const Head& head, std::span<Node* const> outputs, Extent input) {
  switch (head.layout) {
    case Layout::ultralytics: return of_ultralytics(head, outputs);
    case Layout::end_to_end: return of_end_to_end(head, outputs);
    case Layout::yolov5:
    case Layout::yolox: return with_objectness(head, outputs, input);
    default: break;
  }
  if (outputs.size() == 3 && std::ranges::any_of(outputs, is_integer, &Node::dtype))
    return of_final_outputs(outputs);
  if (outputs.size() > 1) return of_queries(head, outputs, input);
  require(head.layout == Layout::rt_detr, "it must give logits and boxes");
  return of_query_table(outputs, input);
}

}  // namespace intaglio::heads
