#include "runtime/steps/steps.h"

namespace intaglio::runtime {
namespace {

struct Kind {
  std::string_view name;
  std::unique_ptr<Operation> (*prepare)(const Preparation&);
};

constexpr auto kKinds = std::to_array<Kind>({
    {"conv", prepare_conv},
    {"depthwise", prepare_depthwise},
    {"pool", prepare_pool},
    {"pointwise", prepare_pointwise},
    {"copy", prepare_copy},
    {"gather", prepare_gather},
    {"resample", prepare_resample},
    {"reduce", prepare_reduce},
    {"softmax", prepare_softmax},
});

}  // namespace

std::unique_ptr<Operation> prepare(const Preparation& preparation) {
  const auto* kind = std::ranges::find(kKinds, preparation.step.kind, &Kind::name);
  require(kind != kKinds.end(), "its kind ", quote(preparation.step.kind), " is unknown");
  return kind->prepare(preparation);
}

}  // namespace intaglio::runtime
