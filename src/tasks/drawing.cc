#include "tasks/drawing.h"

#include <fmt/core.h>

#include "tasks/canvas.h"

namespace intaglio::tasks {
namespace {

/// All are light, so that black letters show on them.
Colour colour_for(int64_t number) {
  constexpr auto kColours = std::to_array<Colour>({{80, 230, 120},
                                                   {255, 200, 40},
                                                   {90, 200, 255},
                                                   {255, 130, 170},
                                                   {255, 150, 70},
                                                   {190, 160, 255},
                                                   {200, 240, 70},
                                                   {70, 235, 220},
                                                   {255, 120, 110},
                                                   {235, 235, 235},
                                                   {230, 150, 240}});
  return kColours[static_cast<uint64_t>(number) % kColours.size()];
}

/// The font has only ASCII, so a class with another name gets its number.
std::string caption_of(const Findings& findings, int64_t row, const heads::Head& head) {
  const int64_t number = findings.at(heads::kClasses).values<int64_t>()[row];
  const std::string name = head.name_of(number);
  const bool is_plain = std::ranges::all_of(name, [](char letter) { return letter >= ' ' && letter <= '~'; });
  return fmt::format("{} {:.2f}", is_plain ? name.substr(0, 40) : text(number),
                     findings.at(heads::kScores).values<float>()[row]);
}

void draw_keypoints(Canvas& canvas, std::span<const float> points, Colour colour) {
  // COCO's 17 are the nose, and then left and right: eyes, ears, shoulders, elbows, wrists, hips, knees,
  // ankles.
  constexpr size_t kOfPerson = 17;
  constexpr auto kLimbs = std::to_array<std::pair<size_t, size_t>>({{0, 1},
                                                                    {0, 2},
                                                                    {1, 3},
                                                                    {2, 4},
                                                                    {5, 6},
                                                                    {5, 7},
                                                                    {6, 8},
                                                                    {7, 9},
                                                                    {8, 10},
                                                                    {5, 11},
                                                                    {6, 12},
                                                                    {11, 12},
                                                                    {11, 13},
                                                                    {12, 14},
                                                                    {13, 15},
                                                                    {14, 16}});
  const auto shows = [&](size_t point) { return points[3 * point + 2] > 0.5F; };
  for (const auto& [from, to] : kLimbs) {
    if (points.size() == 3 * kOfPerson && shows(from) && shows(to))
      canvas.line(points[3 * from], points[3 * from + 1], points[3 * to], points[3 * to + 1], colour);
  }
  for (size_t point = 0; point < points.size() / 3; ++point) {
    if (shows(point))
      canvas.dot(points[3 * point], points[3 * point + 1], canvas.pen() * 1.5F + 1, {255, 60, 60});
  }
}

void draw_detection(Canvas& canvas, const Findings& findings, int64_t row, const heads::Head& head) {
  const int64_t rows = findings.at(heads::kScores).size();
  const Colour colour = colour_for(findings.at(heads::kClasses).values<int64_t>()[row]);
  if (findings.contains(heads::kMasks)) {
    const std::span masks = findings.at(heads::kMasks).values<bool>();
    const int64_t pixels = std::ssize(masks) / rows;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      if (masks[row * pixels + pixel]) canvas.tint(pixel, colour);
    }
  }
  const std::span box = findings.at(heads::kBoxes).values<float>().subspan(4 * row, 4);
  for (const float x : {box[0], box[2] - canvas.pen()})
    canvas.fill(x, box[1], x + canvas.pen(), box[3], colour);
  for (const float y : {box[1], box[3] - canvas.pen()})
    canvas.fill(box[0], y, box[2], y + canvas.pen(), colour);
  if (findings.contains(heads::kKeypoints)) {
    const std::span points = findings.at(heads::kKeypoints).values<float>();
    draw_keypoints(canvas, points.subspan(row * points.size() / rows, points.size() / rows), colour_for(2));
  }
  canvas.label(box[0], box[1], caption_of(findings, row, head), colour);
}

}  // namespace

std::vector<std::byte> draw_findings(Photograph photograph, const Findings& findings,
                                     const heads::Head& head) {
  Canvas canvas(std::move(photograph));
  if (findings.contains(heads::kClassMap)) {
    const std::span classes = findings.at(heads::kClassMap).values<int32_t>();
    for (int64_t pixel = 0; pixel < std::ssize(classes); ++pixel) {
      if (classes[pixel] != 0) canvas.tint(pixel, colour_for(classes[pixel] - 1));
    }
  } else if (findings.contains(heads::kBoxes)) {
    // The best comes last, so that nothing covers it.
    for (int64_t row = findings.at(heads::kScores).size(); row-- > 0;)
      draw_detection(canvas, findings, row, head);
  } else if (findings.at(heads::kScores).size() > 0) {
    canvas.label(0, 0, caption_of(findings, 0, head), colour_for(0));
  }
  return canvas.jpeg();
}

}  // namespace intaglio::tasks
