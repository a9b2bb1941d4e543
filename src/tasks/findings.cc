#include "tasks/findings.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "support/convert.h"
#include "support/shape.h"
#include "tasks/mask_bits.h"

namespace intaglio::tasks {
namespace {

using namespace heads;

Findings with_rows(Findings findings, const Shape& rows) {
  for (auto& [name, tensor] : findings) {
    Shape shape = tensor.shape();
    const int64_t bytes = element_count(std::span(shape).subspan(1)) * size_of(tensor.dtype());
    shape[0] = std::ssize(rows);
    Tensor chosen(tensor.dtype(), shape);
    for (int64_t row = 0; row < shape[0]; ++row)
      std::ranges::copy(tensor.bytes().subspan(rows[row] * bytes, bytes),
                        chosen.bytes().begin() + row * bytes);
    tensor = std::move(chosen);
  }
  return findings;
}

/// Where the centres of the frame's pixels lie along one axis of a grid over the whole input.
struct GridAxis {
  [[nodiscard]] float at(int64_t pixel) const {
    return ((static_cast<float>(pixel) + 0.5F) / scale + offset) * static_cast<float>(cells) /
           static_cast<float>(input);
  }
  [[nodiscard]] int64_t nearest(int64_t pixel) const {
    return std::clamp<int64_t>(convert_element<int64_t>(at(pixel)), 0, cells - 1);
  }
  /// The cells on both sides, and how far the pixel is towards the second.
  [[nodiscard]] std::tuple<int64_t, int64_t, float> around(int64_t pixel) const {
    const float place = std::clamp(at(pixel) - 0.5F, 0.0F, static_cast<float>(cells - 1));
    const auto first = convert_element<int64_t>(place);
    return {first, std::min(first + 1, cells - 1), place - static_cast<float>(first)};
  }

  float scale;
  float offset;
  int64_t input;
  int64_t cells;
};

std::pair<GridAxis, GridAxis> axes_of(const Tensor& grid, const FrameMapping& mapping) {
  const std::span sides = std::span(grid.shape()).last(2);
  return {{mapping.scale_x, mapping.left, mapping.input_width, sides[1]},
          {mapping.scale_y, mapping.top, mapping.input_height, sides[0]}};
}

Tensor class_map_in_frame(const Tensor& map, const FrameMapping& mapping) {
  if (mapping.left < 0 || mapping.top < 0) {
    fail(ErrorKind::invalid_argument,
         "the model sees only a crop of the frame, so the rest has no classes. Compile it with another "
         "--resize.");
  }
  const auto [across, down] = axes_of(map, mapping);
  Shape columns = iota(mapping.frame_width);
  for (int64_t& column : columns) column = across.nearest(column);
  Tensor result(DType::i32, {mapping.frame_height, mapping.frame_width});
  int32_t* next = result.values<int32_t>().data();
  for (int64_t y = 0; y < mapping.frame_height; ++y) {
    const int32_t* row = &map.values<int32_t>()[down.nearest(y) * across.cells];
    for (const int64_t column : columns) *next++ = row[column];
  }
  return result;
}

/// Calls `visit(object, x, y)` for each pixel of the frame that is in an object's mask.
void for_each_mask_pixel(const Tensor& masks, std::span<const float> boxes, const FrameMapping& mapping,
                         auto visit) {
  const auto [across, down] = axes_of(masks, mapping);
  std::vector<std::tuple<int64_t, int64_t, float>> columns(mapping.frame_width);
  for (int64_t x = 0; x < mapping.frame_width; ++x) columns[x] = across.around(x);
  for (int64_t object = 0; object < masks.shape()[0]; ++object) {
    std::array<int64_t, 4> sides{};
    std::ranges::transform(boxes.subspan(4 * object, 4), sides.begin(),
                           [](float side) { return convert_element<int64_t>(std::ceil(side)); });
    const float* grid = &masks.values<float>()[object * down.cells * across.cells];
    for (int64_t y = sides[1]; y < sides[3]; ++y) {
      const auto [upper, lower, downwards] = down.around(y);
      const float* upper_row = grid + upper * across.cells;
      const float* lower_row = grid + lower * across.cells;
      for (int64_t x = sides[0]; x < sides[2]; ++x) {
        const auto [left, right, share] = columns[x];
        const float logit = std::lerp(std::lerp(upper_row[left], upper_row[right], share),
                                      std::lerp(lower_row[left], lower_row[right], share), downwards);
        if (logit > 0) visit(object, x, y);
      }
    }
  }
}

Tensor masks_in_frame(const Tensor& masks, std::span<const float> boxes, const FrameMapping& mapping) {
  Tensor result(DType::boolean, {masks.shape()[0], mapping.frame_height, mapping.frame_width});
  for_each_mask_pixel(masks, boxes, mapping,
                      [&, pixels = result.bytes()](int64_t object, int64_t x, int64_t y) {
                        pixels[(object * mapping.frame_height + y) * mapping.frame_width + x] = std::byte{1};
                      });
  return result;
}

std::string shares_text(const Tensor& map, const Head& head) {
  std::map<int32_t, int64_t> counts;
  for (const int32_t number : map.values<int32_t>()) ++counts[number];
  std::vector<std::pair<int32_t, int64_t>> largest(counts.begin(), counts.end());
  std::ranges::stable_sort(largest, std::greater(), &std::pair<int32_t, int64_t>::second);
  return join(largest, ", ", [&](const auto& entry) {
    return fmt::format("{} {:.1f}%", printable(head.name_of(entry.first)), 100.0 * entry.second / map.size());
  });
}

std::string detection_text(const Findings& findings, int64_t row) {
  const std::span box = findings.at(kBoxes).values<float>().subspan(4 * row, 4);
  std::string words = fmt::format(" at {:.1f} {:.1f} {:.1f} {:.1f}", box[0], box[1], box[2], box[3]);
  if (!findings.contains(kKeypoints)) return words;
  const int64_t count = findings.at(kKeypoints).shape()[1];
  const std::span points = findings.at(kKeypoints).values<float>().subspan(3 * count * row, 3 * count);
  words += "\n    keypoints";
  for (size_t i = 0; i < points.size(); i += 3)
    words += points[i + 2] > 0.5F ? fmt::format(" {:.1f},{:.1f}", points[i], points[i + 1]) : " -";
  return words;
}

}  // namespace

std::optional<Task> task_of(const Findings& findings) {
  if (findings.contains(kClassMap)) return Task::segmentation;
  if (!findings.contains(kScores) || !findings.contains(kClasses)) return std::nullopt;
  return findings.contains(kBoxes) ? Task::detection : Task::classification;
}

Findings checked_findings(TensorMap decoded) {
  if (!task_of(decoded)) {
    fail(ErrorKind::invalid_argument,
         "the decoder must give 'boxes', 'scores' and 'classes', or only the last two, or a 'class_map'.");
  }
  const int64_t rows = decoded.contains(kClassMap) ? -1 : decoded.at(kScores).size();
  Findings findings;
  const auto take = [&](const char* name, DType dtype, Shape shape) {
    if (!decoded.contains(name)) return;
    const Tensor& tensor = decoded.at(name);
    if (rows == 0 && tensor.size() == 0) {
      std::ranges::replace(shape, -1, 1);
      findings[name] = Tensor(dtype, shape);
      return;
    }
    const auto fits = [](int64_t size, int64_t wanted) { return wanted < 0 ? size > 0 : size == wanted; };
    if (!std::ranges::equal(tensor.shape(), shape, fits)) {
      fail(ErrorKind::invalid_argument, "the decoder's ", quote(name), " has the shape ", tensor.shape(),
           ". Give ", shape, ", with no batch axis.");
    }
    findings[name] = convert(tensor, dtype);
  };
  take(kClassMap, DType::i32, {-1, -1});
  if (rows < 0) return findings;
  take(kScores, DType::f32, {rows});
  take(kClasses, DType::i64, {rows});
  take(kBoxes, DType::f32, {rows, 4});
  take(kKeypoints, DType::f32, {rows, -1, 3});
  take(kMasks, DType::f32, {rows, -1, -1});
  const std::span scores = findings.at(kScores).values<float>();
  Shape order = iota(rows);
  std::erase_if(order, [&](int64_t row) { return std::isnan(scores[row]); });
  std::ranges::stable_sort(order, std::greater(), [&](int64_t row) { return scores[row]; });
  return with_rows(std::move(findings), order);
}

Findings above(Findings findings, float min_score) {
  if (!findings.contains(kBoxes)) return findings;
  const int64_t count = std::ranges::count_if(findings.at(kScores).values<float>(),
                                              [&](float score) { return score > min_score; });
  return with_rows(std::move(findings), iota(count));
}

Findings in_frame(Findings findings, const FrameMapping& mapping) {
  for (const auto& [name, stride] : {std::pair(kBoxes, 2), {kKeypoints, 3}}) {
    if (!findings.contains(name)) continue;
    const std::span points = findings.at(name).values<float>();
    intaglio_map_points(&mapping, points.data(), points.size() / stride, stride);
  }
  if (findings.contains(kMasks) && findings.contains(kBoxes))
    findings[kMasks] = masks_in_frame(findings.at(kMasks), findings.at(kBoxes).values<float>(), mapping);
  if (findings.contains(kClassMap)) findings[kClassMap] = class_map_in_frame(findings.at(kClassMap), mapping);
  return findings;
}

Findings in_frame_to_score(Findings findings, const FrameMapping& mapping) {
  const auto masks = findings.extract(kMasks);
  findings = in_frame(std::move(findings), mapping);
  if (!masks || !findings.contains(kBoxes)) return findings;
  MaskBits bits(masks.mapped().shape()[0], {mapping.frame_width, mapping.frame_height});
  for_each_mask_pixel(masks.mapped(), findings.at(kBoxes).values<float>(), mapping,
                      [&](int64_t object, int64_t x, int64_t y) { bits.set(object, x, y); });
  findings[kMaskBits] = std::move(bits).finish();
  return findings;
}

std::string findings_text(std::string_view sample, const Findings& findings, const Head& head) {
  const std::string start = text(printable(sample), ": ");
  if (findings.contains(kClassMap)) return text(start, shares_text(findings.at(kClassMap), head), '\n');
  const Shape rows = iota(findings.at(kScores).size());
  const auto guess = [&](int64_t row) {
    return fmt::format("{} {:.2f}", printable(head.name_of(findings.at(kClasses).values<int64_t>()[row])),
                       findings.at(kScores).values<float>()[row]);
  };
  if (!findings.contains(kBoxes)) return text(start, join(rows, ", ", guess), '\n');
  return text(start, rows.empty() ? "nothing" : counted(std::ssize(rows), "object"), '\n',
              join(rows, "",
                   [&](int64_t row) { return text("  ", guess(row), detection_text(findings, row), '\n'); }));
}

}  // namespace intaglio::tasks
