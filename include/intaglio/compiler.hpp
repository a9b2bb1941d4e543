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

/// Gives the next sample, one full set of inputs, or nothing at the end. It is read once.
using SampleStream = std::function<std::optional<TensorMap>()>;

/// No samples, which is enough for `Precision::float32`; a folder of photographs, .npy or .npz files; or a
/// stream.
using Calibration = std::variant<std::monostate, std::filesystem::path, SampleStream>;

/// Hears that `done` of a stage's `total` parts are finished. It may throw, which stops the work.
using ProgressCallback = std::function<void(std::string_view stage, size_t done, size_t total)>;

struct InputShape {
  InputShape(Shape sizes = {}, Shape bounded = {})
      : shape(std::move(sizes)), bounded_axes(std::move(bounded)) {}
  InputShape(std::initializer_list<int64_t> sizes) : shape(sizes) {}

  /// With the capacity of each bounded axis.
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

struct CompileOptions {
  /// Needed for dynamic dimensions that the samples do not settle. Static ones may be repeated.
  std::map<std::string, InputShape> input_shapes;
  Precision precision = Precision::automatic;
  /// What `Precision::automatic` brings every output to. With another precision it is only checked, if given.
  std::optional<double> target_decibels;
  ActivationScales activation_scales = ActivationScales::per_channel;
  /// Puts zero in the middle of every range.
  bool symmetric = false;
  RangeRule ranges;
  Rounding rounding = Rounding::compensated;
  /// Choices for parts of the model. They outrank the plan. docs/control.md describes these three.
  std::vector<Override> overrides;
  /// A file from `Compilation::save_plan`, edited or not.
  std::optional<std::filesystem::path> plan;
  /// A file from `Compilation::save_statistics`, which takes the place of calibration. Samples are then
  /// optional.
  std::optional<std::filesystem::path> statistics;
  /// For photographs among the samples, and stored in the file for those given to `intaglio run`.
  Preprocessing preprocessing;
  Interface interface;
  /// It implies one symmetric scale for each tensor.
  std::optional<Target> target;
  /// Calibrates on generated samples in place of real ones, and marks the file as good for timing only.
  bool timing_only = false;
  /// As for a `Session`. It never changes the file.
  int threads = 0;
  ProgressCallback progress;
  /// What is not stated is taken from the model. If neither has a mean or a deviation, photographs are
  /// refused.
  StatedPreprocessing stated;
  /// By the name of an output: the input that it becomes in the next frame. The samples are then frames in
  /// order, and are calibrated and judged in that loop.
  std::map<std::string, std::string> feedback;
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
  /// Those that `errors` are from. With fewer than ten samples there are none, and calibration's are used.
  size_t held_out_samples = 0;
  /// One for each output, or none if nothing was measured. An output that is not float has the figure of the
  /// floats that decide it.
  std::vector<OutputError> errors;
  /// What else is judged: the small parts of an output beside large ones, the values that selections go
  /// by, and all of those in other light.
  std::vector<OutputError> details;
  /// Whether the model has a TopK, a filter or the like. The errors are then with the float model's choices.
  bool selections_are_forced = false;
  /// If there was one. When it is missed, a note names the cause.
  std::optional<double> target_decibels;
  /// False too where there is no verdict. It stays true if there was no target.
  bool meets_target = true;
  /// What the user should know, such as which files were skipped.
  std::vector<std::string> notes;
  std::vector<SampleWarning> warnings;
  /// Near copies among the samples, such as the frames of one clip, count as one.
  size_t scenes = 0;
  /// Why the samples cannot show that the target is met, though the errors reach it. Otherwise it is empty.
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

  /// Afterwards the path holds either what it held before or the whole file.
  void save(const std::filesystem::path& path) const;
  /// As `save`. Both throw if the compiler chose no scales: in float, or for a model that came quantized.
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

/// From a serialized ModelProto that holds all its weights.
Compilation compile_bytes(std::span<const std::byte> onnx, const Calibration& calibration,
                          const CompileOptions& options = {});

}  // namespace intaglio
