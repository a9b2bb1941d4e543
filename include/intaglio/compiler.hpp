// The C++ API of the compiler. examples/cpp/compile_and_run.cc shows it in use.
#pragma once

#include <functional>
#include <optional>
#include <variant>

#include "intaglio/interface.hpp"
#include "intaglio/quantization.hpp"
#include "intaglio/runtime.hpp"
#include "intaglio/target.hpp"

namespace intaglio {

struct Stages;

inline constexpr double kDefaultTargetDecibels = 23;

/// Returns the next sample (one full set of inputs), or nothing at the end. A stream is read only once.
using SampleStream = std::function<std::optional<TensorMap>()>;

/// A folder of photographs, .npy or .npz files, or a list of those; a stream; or no samples, which suits
/// `Precision::float32`.
using Calibration = std::variant<std::monostate, std::filesystem::path, SampleStream>;

/// Called when `done` of a stage's `total` parts are finished. It may throw, which stops the work.
using ProgressCallback = std::function<void(std::string_view stage, size_t done, size_t total)>;

struct InputShape {
  InputShape(Shape sizes = {}, Shape bounded = {})
      : shape(std::move(sizes)), bounded_axes(std::move(bounded)) {}
  InputShape(std::initializer_list<int64_t> sizes) : shape(sizes) {}

  /// A bounded axis is given by its capacity.
  Shape shape;
  /// The axes whose length may be anything from 0 to their capacity.
  Shape bounded_axes;

  bool operator==(const InputShape&) const = default;
};

/// A field of a `Preprocessing` counts as stated if it differs from its default, or is marked here.
struct StatedPreprocessing {
  bool mean = false;
  bool std = false;
  bool color = false;
  bool resize = false;
};

/// What the outputs mean. See docs/tasks.md.
struct HeadOptions {
  /// A value of `--head`. If it is empty, the model's metadata may tell.
  std::string name;
  std::vector<std::string> class_names;
  /// Puts the decoding and NMS into the file, which then keeps the detections above `min_score`, or 0.25.
  bool decodes = false;
  std::optional<float> min_score;
};

struct CompileOptions {
  /// Needed for dynamic dimensions that the samples do not settle. Static ones may be repeated.
  std::map<std::string, InputShape> input_shapes;
  Precision precision = Precision::automatic;
  /// The SQNR that `Precision::automatic` brings each output to. Other precisions only check it, if given.
  std::optional<double> target_decibels;
  ActivationScales activation_scales = ActivationScales::per_channel;
  /// Makes every range symmetric about zero.
  bool symmetric = false;
  RangeRule ranges;
  Rounding rounding = Rounding::compensated;
  /// Choices for parts of the model, which outrank the plan. See docs/control.md, also for the next two.
  std::vector<Override> overrides;
  /// A file from `Compilation::save_plan`, edited or not.
  std::optional<std::filesystem::path> plan;
  /// A file from `Compilation::save_statistics`. It replaces calibration, so samples become optional.
  std::optional<std::filesystem::path> statistics;
  /// For photographs among the samples, and stored in the file for those given to `intaglio run`.
  Preprocessing preprocessing;
  Interface interface;
  /// A BPU to plan for, which implies one symmetric scale for each tensor.
  std::optional<Target> target;
  /// Calibrates on generated samples in place of real ones, and marks the file as good for timing only.
  bool timing_only = false;
  /// Counted as for a `Session`. The number of threads never changes the file.
  int threads = 0;
  ProgressCallback progress;
  /// Preprocessing that is not stated comes from the model. Photographs need a mean or a deviation from one.
  StatedPreprocessing stated;
  /// Maps an output's name to the input that it becomes in the next frame. With feedback, the samples are
  /// consecutive frames, and calibration and measurement run in that loop.
  std::map<std::string, std::string> feedback;
  Effort effort = Effort::medium;
  /// Gives calibrated scales to both operands of each product of two computed tensors, for other engines.
  bool round_products = false;
  /// The values of inputs that decide shapes. Each run checks them. Where all samples agree, they are not
  /// needed.
  std::map<std::string, std::vector<double>> fixed_inputs;
  HeadOptions head;
  /// For samples in a ROS 2 bag: TOPIC, or INPUT=TOPIC for each input.
  std::vector<std::string> topics;
};

/// How close one output is to the float model's, pooled over samples.
struct OutputError {
  std::string name;
  /// The SQNR: 10 log10(sum of float^2 / sum of (float - quantized)^2). Infinite if they are equal.
  /// docs/accuracy.md says how logits and class ids are scored.
  double decibels;
  double cosine;
};

/// A sign that the samples are not what the model will meet in use.
struct SampleWarning {
  enum class Kind : uint8_t { too_few, all_alike, constant_input, preprocessing };
  Kind kind;
  std::string message;
};

struct CompileSummary {
  size_t calibration_samples = 0;
  /// The samples that `errors` come from. Under ten samples none is held out, and calibration's are used.
  size_t held_out_samples = 0;
  /// One for each output, or none if nothing was measured. An output that is not float gets the SQNR of the
  /// floats that decide it.
  std::vector<OutputError> errors;
  /// Further SQNRs that must meet the target: of an output's small parts beside large ones, of the scores
  /// that selections rank, and of all of these on copies of the images in other lighting.
  std::vector<OutputError> details;
  /// Whether the model has a TopK, a threshold or the like. Errors are then measured with float's selections.
  bool selections_are_forced = false;
  /// The target SQNR, if there was one. When it is missed, a note names the cause.
  std::optional<double> target_decibels;
  /// Also false where there is no verdict. True if there was no target.
  bool meets_target = true;
  /// What the user should know, such as which files were skipped.
  std::vector<std::string> notes;
  std::vector<SampleWarning> warnings;
  /// The number of distinct samples: near copies, such as the frames of one clip, count as one.
  size_t scenes = 0;
  /// Why the samples cannot show that the target is met, though the SQNRs reach it. Otherwise empty.
  std::string reason_for_no_verdict;
  /// For each output of class ids or flags: the share of them that equal the float model's.
  std::map<std::string, double> agreements;
};

class Compilation {
 public:
  Compilation(Model model, std::shared_ptr<const Stages> stages, CompileSummary summary)
      : model_(std::move(model)), stages_(std::move(stages)), summary_(std::move(summary)) {}

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const CompileSummary& summary() const { return summary_; }

  /// The write is atomic: the path ends up with either its old content or the whole file.
  void save(const std::filesystem::path& path) const;
  /// Atomic too. Both throw if the compiler chose no scales: in float, or for a model that came quantized.
  void save_plan(const std::filesystem::path& path) const;
  void save_statistics(const std::filesystem::path& path) const;

  /// Runs the reference evaluator, which is slow and uses no tuned kernel. A `Session` gives the same bytes.
  [[nodiscard]] TensorMap run_reference(const TensorMap& inputs) const;

  /// For Intaglio's own tools.
  [[nodiscard]] const Stages& stages() const { return *stages_; }

 private:
  Model model_;
  std::shared_ptr<const Stages> stages_;
  CompileSummary summary_;
};

Compilation compile(const std::filesystem::path& onnx_file, const Calibration& calibration,
                    const CompileOptions& options = {});

/// Compiles a serialized ModelProto that holds all its weights.
Compilation compile_bytes(std::span<const std::byte> onnx, const Calibration& calibration,
                          const CompileOptions& options = {});

}  // namespace intaglio
