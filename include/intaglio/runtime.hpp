// The C++ API of the runtime. Every failure is an intaglio::Error, or std::bad_alloc.
#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "intaglio/error.hpp"
#include "intaglio/preprocessing.hpp"
#include "intaglio/runtime.h"
#include "intaglio/tensor.hpp"

namespace intaglio {

namespace runtime {
class Executable;
class Execution;
}  // namespace runtime

/// The instruction set that a model loaded now would use: the fastest, or the one that INTAGLIO_ISA names.
std::string isa();

/// An .itg file, checked and made ready for this CPU. Copies share it, and any thread may use them.
class Model {
 public:
  static Model load(const std::filesystem::path& path);
  static Model from_bytes(std::vector<std::byte> file);

  [[nodiscard]] const std::vector<TensorSpec>& inputs() const;
  [[nodiscard]] const std::vector<TensorSpec>& outputs() const;
  [[nodiscard]] const Preprocessing& preprocessing() const;
  /// How the file was made. docs/format.md lists the keys.
  [[nodiscard]] const std::map<std::string, std::string>& metadata() const;
  /// The bytes of the file. The first call unpacks the weights, which doubles the memory that they take.
  [[nodiscard]] std::span<const std::byte> bytes() const;

  /// For Intaglio's own tools.
  explicit Model(std::shared_ptr<const runtime::Executable> executable)
      : executable_(std::move(executable)) {}
  [[nodiscard]] const runtime::Executable& executable() const { return *executable_; }

 private:
  std::shared_ptr<const runtime::Executable> executable_;
};

struct TakenFrame {
  /// What a run takes. It points into the session, and holds until that input's next frame.
  intaglio_input input;
  intaglio_frame_mapping mapping;
};

/// The memory and threads to run a model, for one caller at a time.
class Session {
 public:
  /// `threads` counts the caller's own; 0 means one for each big core, up to 8 and within a cgroup's quota.
  /// It never changes the result.
  explicit Session(Model model, int threads = 0);
  /// A session with one thread on each of these cores. The caller moves to the first for the time of a run.
  static Session pinned(Model model, std::span<const int> cores);
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] int threads() const;

  TensorMap run(const TensorMap& inputs);

  /// Reuses the memory of `outputs` from an earlier run.
  /// `step_seconds` is empty, or receives the time of each step.
  void run(const TensorMap& inputs, TensorMap& outputs, std::span<double> step_seconds = {});

  /// Like `intaglio_session_run`, this works on the caller's buffers and allocates nothing.
  void run(std::span<const intaglio_input> inputs, std::span<const intaglio_output> outputs,
           std::span<double> step_seconds = {});
  /// Resizes and converts a frame for input `index`, as the file says. It allocates nothing.
  TakenFrame take_frame(size_t index, const intaglio_frame& frame);
  /// Runs a model with one input on a frame, and gives the mapping from the input's pixels to the frame's.
  intaglio_frame_mapping run(const intaglio_frame& frame, TensorMap& outputs);

  /// The true shape of an output in the latest run.
  [[nodiscard]] std::span<const int64_t> output_shape(size_t index) const;

 private:
  void run_into(std::span<const intaglio_input> inputs, TensorMap& outputs, std::span<double> step_seconds);

  Model model_;
  std::unique_ptr<runtime::Execution> execution_;
};

}  // namespace intaglio
