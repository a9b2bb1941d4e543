#pragma once

#include <algorithm>
#include <utility>

#include "intaglio/compiler.hpp"
#include "samples/sample_set.h"
#include "support/interrupt.h"
#include "support/parallel.h"

namespace intaglio {

inline constexpr size_t kLightKind = 1;

/// One run of a model in a pass.
struct PassItem {
  size_t sample;
  /// For a copy in other light, the number that `in_other_light` takes.
  std::optional<size_t> light;
  /// Whether it takes its state from the item before.
  bool continues = false;
  /// False for a frame that only leads up to those that are judged.
  bool is_judged = true;
  /// Set for a copy whose states are zeros.
  bool is_blank = false;

  /// Each kind is judged apart: the samples, their copies in other light, and those with a blank state.
  [[nodiscard]] size_t kind() const { return is_blank ? 2 : light ? kLightKind : 0; }
};

/// What follows the name of a sample or of a figure, by `PassItem::kind`.
inline constexpr std::array<std::string_view, 3> kItemKinds = {"", "in other light", "with a blank state"};

/// One pass over some of a set's samples.
struct SamplePass {
  const SampleSet& samples;
  std::vector<PassItem> items;
  int threads = 0;
  ProgressCallback progress;
  /// Gives an item's inputs, on any thread.
  std::function<TensorMap(const PassItem&)> read;

  /// Calls `visit(item)` for each, and reports the progress as `stage`.
  template <class Visit>
  void for_each(std::string_view stage, Visit visit) const {
    for (size_t done = 0; done <= items.size(); ++done) {
      allow_interrupt();
      if (progress) progress(stage, done, items.size());
      if (done < items.size()) visit(items[done]);
    }
  }

  /// Calls `visit(item, load(item))` for each. Several are loaded at once, since decoding a photograph takes
  /// as long as running a small model.
  template <class Load, class Visit>
  void for_each_loaded(std::string_view stage, Load load, Visit visit) const {
    constexpr int kMostAtOnce = 4;
    std::vector<std::invoke_result_t<Load, const PassItem&>> loaded(std::clamp(threads, 1, kMostAtOnce));
    size_t place = 0;
    for_each(stage, [&](const PassItem& item) {
      if (place % loaded.size() == 0) {
        parallel_for_each(std::min(loaded.size(), items.size() - place), threads,
                          [&](size_t ahead) { loaded[ahead] = load(items[place + ahead]); });
      }
      visit(item, std::exchange(loaded[place++ % loaded.size()], {}));
    });
  }

  /// Runs the model on each item, and calls `visit(place in this pass, inputs, outputs)`.
  void run(std::string_view stage, const Model& model,
           const std::function<void(size_t, const TensorMap&, const TensorMap&)>& visit) const;

  /// A pass over up to `count` of these items, evenly spread.
  [[nodiscard]] SamplePass at_most(size_t count) const;
  /// For messages: "sample 'street'".
  [[nodiscard]] std::string describe(const PassItem& item) const;
};

SamplePass all_samples(const SampleSet& samples, int threads, ProgressCallback progress);

}  // namespace intaglio
