#pragma once

#include <deque>

#include "helpers/guarded_buffer.h"
#include "intaglio/runtime.hpp"

namespace intaglio {

/// Runs on buffers that end at an unmapped page. Inputs that `inputs` lacks hold arbitrary bytes.
inline TensorMap guarded_run(Session& session, const TensorMap& inputs) {
  const Model& model = session.model();
  std::deque<GuardedBuffer> buffers;
  std::vector<intaglio_input> input_buffers;
  for (const TensorSpec& spec : model.inputs()) {
    const auto given = inputs.find(spec.name);
    const GuardedBuffer& buffer = given == inputs.end() ? buffers.emplace_back(byte_size(spec))
                                                        : buffers.emplace_back(given->second.bytes());
    input_buffers.push_back({buffer.bytes().data(), buffer.bytes().size()});
  }
  std::vector<intaglio_output> output_buffers;
  for (const TensorSpec& spec : model.outputs()) {
    const std::span bytes = buffers.emplace_back(byte_size(spec)).bytes();
    output_buffers.push_back({bytes.data(), bytes.size()});
  }
  session.run(input_buffers, output_buffers);

  TensorMap outputs;
  size_t next = input_buffers.size();
  for (const TensorSpec& spec : model.outputs())
    outputs[spec.name] = Tensor(spec.dtype, spec.shape, buffers[next++].bytes());
  return outputs;
}

}  // namespace intaglio
