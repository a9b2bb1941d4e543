// Decoding and NMS as ordinary ops. A file holds them with --decode, and otherwise the tools run them apart.
#pragma once

#include "compiler/heads/head.h"
#include "compiler/ir/graph.h"
#include "numerics/framing.h"

namespace intaglio::heads {

/// The names of the decoded outputs. docs/tasks.md has their shapes.
inline constexpr const char* kBoxes = "boxes";
inline constexpr const char* kScores = "scores";
inline constexpr const char* kClasses = "classes";
inline constexpr const char* kKeypoints = "keypoints";
inline constexpr const char* kMasks = "masks";
inline constexpr const char* kClassMap = "class_map";

/// The source of the decoding's nodes.
inline constexpr const char* kDecodingSource = "decode";

struct Selection {
  float min_score;
  /// NMS drops a box whose IoU with a better one of its class is above this.
  float max_overlap;
  int64_t most_kept;
  /// If positive, a box may count for several classes, and this many pairs of a box and a class take part.
  int64_t most_pairs = 0;
  bool has_masks = true;
};

/// These are Ultralytics' defaults, which most users know.
inline constexpr Selection kForShowing{0.25F, 0.7F, 300};
/// mAP rewards unsure guesses too.
inline constexpr Selection kForScoring{0.01F, 0.6F, 100, 1000, false};

/// Throws unless the score is from 0 to 1.
Selection for_showing(std::optional<float> min_score);

/// Replaces the graph's outputs by the decoded ones, and returns the number of classes, or 0 if they do not
/// show it. `input` is empty if the image's size varies. Throws if the outputs do not fit the head.
int64_t decode_outputs(Graph& graph, const Head& head, const Selection& selection, Extent input);

/// Checks that the head can decode outputs of these shapes, and fills in its count of classes.
void fit_head(Head& head, std::span<const TensorSpec> inputs, std::span<const TensorSpec> outputs);

/// If the head says that the file decodes, adds that to the graph of a model with these inputs.
void add_decoding(Graph& graph, const std::optional<Head>& head, std::span<const TensorSpec> inputs);

}  // namespace intaglio::heads
