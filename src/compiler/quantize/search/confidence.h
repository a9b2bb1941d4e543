// How far an error that was measured on a few held-out scenes can be trusted.
#pragma once

#include "compiler/evaluate/judge.h"
#include "compiler/quantize/calibration/sample_split.h"

namespace intaglio {

/// A verdict needs this many scenes, of which four are held out.
inline constexpr size_t kFewestScenes = 20;

inline constexpr double kMostMarginForLearning = 2;

/// A verdict promises that unseen scenes are within this many dB of the target.
inline constexpr double kToleratedDecibels = 3;

/// How many dB above the target the search aims, so that unseen scenes reach it too.
double margin_for(size_t scenes);

/// How many dB higher it aims with learned ranges: two standard errors of the held-out samples' noise, up to
/// `kMostMarginForLearning`. Such ranges clip more, and those samples have had a say in them. `scenes` is how
/// many they show.
double margin_for_learning(std::span<const SampleError> samples, size_t scenes);

/// Why the samples cannot show that outputs `surplus` dB above the target meet it. Empty if they can.
std::string reason_for_no_verdict(const SampleSurvey& survey, double surplus);

}  // namespace intaglio
