#include "runtime/cpu/steps/steps.h"

namespace intaglio::runtime {
namespace {

struct Kind {
  std::string_view name;
  std::unique_ptr<Operation> (*prepare)(const Preparation&);
  bool takes_formula = false;
};

constexpr auto kKinds = std::to_array<Kind>({
    {"conv", prepare_conv, true},
    {"depthwise", prepare_depthwise, true},
    {"pool", prepare_pool, true},
    {"pointwise", prepare_pointwise, true},
    {"copy", prepare_copy},
    {"gather", prepare_gather},
    {"resample", prepare_resample, true},
    {"reduce", prepare_reduce},
    {"softmax", prepare_softmax},
    {"convert", prepare_convert},
    {"integers", prepare_integers},
    {"fold", prepare_fold},
    {"top_indices", prepare_top_indices},
    {"gather_elements", prepare_gather_elements},
    {"scatter", prepare_scatter},
    {"wrap_indices", prepare_wrap_indices},
    {"true_positions", prepare_true_positions},
    {"suppress", prepare_suppress},
    {"append", prepare_append},
    {"same_length", prepare_same_length},
    {"matmul", prepare_matmul, true},
    {"attention", prepare_attention, true},
    {"grid_sample", prepare_grid_sample},
    {"sampled_sum", prepare_sampled_sum},
    {"filter", prepare_filter},
    {"roi_align", prepare_roi_align},
});

}  // namespace

std::unique_ptr<Operation> prepare(const Preparation& preparation) {
  const auto* kind = std::ranges::find(kKinds, preparation.step.kind, &Kind::name);
  require(kind != kKinds.end(), "its kind ", quote(preparation.step.kind), " is unknown");
  // One that a later release adds must not be passed over.
  require(kind->takes_formula || preparation.step.formula.terms.empty(), "its kind takes no formula");
  return kind->prepare(preparation);
}

}  // namespace intaglio::runtime
