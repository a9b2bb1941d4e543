#pragma once

#include "samples/codecs/photograph.h"
#include "tasks/findings.h"

namespace intaglio::tasks {

/// A JPEG file of the photograph with the findings, which are in its pixels.
std::vector<std::byte> draw_findings(Photograph photograph, const Findings& findings,
                                     const heads::Head& head);

}  // namespace intaglio::tasks
