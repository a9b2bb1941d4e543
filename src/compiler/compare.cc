#include "compiler/compare.h"

#include "compiler/error_meter.h"

namespace intaglio {

std::vector<OutputError> compare_models(const Model& reference, const Model& candidate,
                                        const SamplePass& pass) {
  Session reference_session(reference, pass.threads);
  Session candidate_session(candidate, pass.threads);
  std::map<std::string, ErrorMeter> meters;
  pass.for_each("measuring the error", [&](size_t index) {
    const TensorMap inputs = pass.samples.read(index);
    const TensorMap wanted = reference_session.run(inputs);
    for (const auto& [name, found] : candidate_session.run(inputs)) meters[name].add(wanted.at(name), found);
  });
  std::vector<OutputError> errors;
  for (const TensorSpec& output : candidate.outputs())
    errors.push_back(meters[output.name].result(output.name));
  return errors;
}

}  // namespace intaglio
