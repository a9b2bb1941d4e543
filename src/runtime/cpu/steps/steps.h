// Every kind of step. docs/format.md gives each one's inputs and parameters.
#pragma once

#include "runtime/cpu/operation.h"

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
std::unique_ptr<Operation> prepare_convert(const Preparation& preparation);
std::unique_ptr<Operation> prepare_integers(const Preparation& preparation);
std::unique_ptr<Operation> prepare_fold(const Preparation& preparation);
std::unique_ptr<Operation> prepare_top_indices(const Preparation& preparation);
std::unique_ptr<Operation> prepare_gather_elements(const Preparation& preparation);
std::unique_ptr<Operation> prepare_scatter(const Preparation& preparation);
std::unique_ptr<Operation> prepare_wrap_indices(const Preparation& preparation);
std::unique_ptr<Operation> prepare_true_positions(const Preparation& preparation);
std::unique_ptr<Operation> prepare_suppress(const Preparation& preparation);
std::unique_ptr<Operation> prepare_append(const Preparation& preparation);
std::unique_ptr<Operation> prepare_same_length(const Preparation& preparation);
std::unique_ptr<Operation> prepare_matmul(const Preparation& preparation);
std::unique_ptr<Operation> prepare_attention(const Preparation& preparation);
std::unique_ptr<Operation> prepare_grid_sample(const Preparation& preparation);
std::unique_ptr<Operation> prepare_sampled_sum(const Preparation& preparation);
std::unique_ptr<Operation> prepare_filter(const Preparation& preparation);
std::unique_ptr<Operation> prepare_roi_align(const Preparation& preparation);

}  // namespace intaglio::runtime
