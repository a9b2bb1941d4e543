// What `verify` prints, and its report.
#pragma once

#include "compiler/verify.h"
#include "tools/report/json.h"

namespace intaglio::report {

std::string verification_text(const Verification& verification, const SampleSet& samples);

/// `failures` has a sentence for each SQNR or cosine that is under its threshold.
Json verification_json(const Verification& verification, const Model& model, const SampleSet& samples,
                       std::string_view title, double min_decibels, std::span<const std::string> failures);

}  // namespace intaglio::report
