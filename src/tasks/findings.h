// What a model has found in one picture.
#pragma once

#include "compiler/heads/decoding.h"

namespace intaglio::tasks {

/// The decoded outputs, under the names in compiler/heads/decoding.h. Detections and classes come best first.
using Findings = TensorMap;

/// Brings a user's decoder's results to the types and the order of ours. Throws if they do not fit together.
Findings checked_findings(TensorMap decoded);

/// Empty if the tensors fit none.
std::optional<heads::Task> task_of(const Findings& findings);

/// Keeps the detections whose score is above `min_score`.
Findings above(Findings findings, float min_score);

/// Moves all from the input's pixels to the frame's. Masks become booleans, and end at their boxes.
Findings in_frame(Findings findings, const FrameMapping& mapping);
/// The same, but that masks become `kMaskBits`.
Findings in_frame_to_score(Findings findings, const FrameMapping& mapping);

/// A line that starts with the sample's name, and one for each detection.
std::string findings_text(std::string_view sample, const Findings& findings, const heads::Head& head);

}  // namespace intaglio::tasks
