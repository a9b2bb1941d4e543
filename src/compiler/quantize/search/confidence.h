// How far an error that was measured on a few held-out scenes can be trusted.
#pragma once

#include "compiler/quantize/calibration/sample_split.h"

namespace intaglio {

/// A verdict needs this many scenes, of which four are held out.
inline constexpr size_t kFewestScenes = 20;

/// The search aims this many dB higher with learned ranges. They clip more, so their error varies more from
/// scene to scene, and the held-out scenes have had a say in them.
inline constexpr double kMarginForLearning = 2;

/// A verdict promises that unseen scenes are within this many dB of the target.
inline constexpr double kToleratedDecibels = 3;

/// How many dB above the target the search aims, so that unseen scenes reach it too.
double margin_for(size_t scenes);

/// Why the samples cannot show that outputs `surplus` dB above the target meet it. Empty if they can.
std::string reason_for_no_verdict(const SampleSurvey& survey, double surplus);

}  // namespace intaglio
