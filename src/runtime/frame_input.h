#pragma once

#include <memory>

#include "intaglio/runtime.hpp"
#include "program/frame_formats.h"
#include "program/program.h"
#include "runtime/frame_view.h"

namespace intaglio::runtime {

/// Turns frames into one input of a program, row by row and with no allocation.
class FrameInput {
 public:
  /// Throws if the input takes no frames.
  FrameInput(const Program& program, size_t index);

  /// Whether the input has the shape of one image, which rules out most others without an exception.
  static bool could_be(const TensorSpec& input);

  TakenFrame take(const FrameView& frame);

 private:
  void settle_format(const Program& program, size_t index);
  void make_tables(const Preprocessing& preprocessing);
  /// Leaves row `y` of the canvas in `lines`, a channel after the other, in the input's colour space.
  void draw_row(const FrameView& frame, const FramePlace& place, int64_t y, int64_t width,
                uint8_t* lines) const;
  void draw_cropped_row(const FrameView& frame, int64_t y, int64_t width, uint8_t* lines) const;
  void store_row(uint8_t* lines, int64_t y, Extent canvas);
  /// Stores the mean of each 2 by 2 block of the two latest rows.
  void store_chroma(int64_t y, Extent canvas);

  const TensorSpec& spec_;
  FrameFormat format_;
  ColorSpace space_ = ColorSpace::rgb;
  /// For the formats of nv12, this is the layout of the luma.
  ImageLayout layout_{};
  /// For each channel, the element that each level of a pixel becomes.
  std::array<Tensor, 3> tables_;
  Shape shape_;
  /// These three are left uninitialized, so a session that takes no frames never touches their memory.
  std::unique_ptr<std::byte[]> elements_;
  std::unique_ptr<Neighbours[]> columns_;
  std::unique_ptr<uint8_t[]> lines_;
  /// It takes the place of `columns_` where frames are cropped.
  std::optional<AntialiasedCrop> crop_;
};

}  // namespace intaglio::runtime
