// Every kind of step. docs/format.md gives each one's inputs and parameters.
#pragma once

#include "runtime/operation.h"

namespace intaglio::runtime {

std::unique_ptr<Operation> prepare_conv(const Preparation& preparation);
std::unique_ptr<Operation> prepare_depthwise(const Preparation& preparation);
std::unique_ptr<Operation> prepare_pool(const Preparation& preparation);
std::unique_ptr<Operation> prepare_pointwise(const Preparation& preparation);
std::unique_ptr<Operation> prepare_copy(const Preparation& preparation);
std::unique_ptr<Operation> prepare_gather(const Preparation& preparation);
std::unique_ptr<Operation> prepare_resample(const Preparation& preparation);
std::unique_ptr<Operation> prepare_reduce(const Preparation& preparation);
std::unique_ptr<Operation> prepare_softmax(const Preparation& preparation);

}  // namespace intaglio::runtime
