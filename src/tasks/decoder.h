#pragma once

#include <functional>

#include "tasks/findings.h"

namespace intaglio::tasks {

/// Turns a model's outputs into findings in the pixels of an input of this size.
using Decoder = std::function<Findings(const TensorMap& outputs, Extent input)>;

/// `names` are the outputs, in the model's order. The decoder is for one thread at a time.
Decoder make_decoder(const heads::Head& head, const heads::Selection& selection,
                     std::vector<std::string> names);

/// Without a score of the user's, a file that decodes shows all that it keeps.
heads::Selection to_show(const heads::Head& head, std::optional<float> min_score);

/// The head that the file remembers, changed as the options say. Throws if there is none.
heads::Head head_to_use(const Model& model, const HeadOptions& options);

}  // namespace intaglio::tasks
