#include "runtime/cpu/window/sliding.h"

#include "support/convert.h"

namespace intaglio::runtime {
namespace {

using kernels::kColumnBlock;
using kernels::kWindowColumns;

int64_t pixels_together(const WindowAxis& width, int64_t channels) {
  constexpr int64_t kWidestJoined = 4096;  // since such lines are staged whole
  if (width.stride != 1 || channels == 0 || (channels > 8 && channels != 16 && channels != 32) ||
      width.output > kWidestJoined)
    return 1;
  int64_t count = kWindowColumns / channels;
  while (width.output % count != 0) --count;
  return count;
}

/// If the window's height leaves a line of its last word unused, the next line of outputs can share the same
/// words. Lines then go to the kernel one by one, which pays only if they are long.
int64_t phases_of(const Window& window, int64_t lines_per_word) {
  constexpr int64_t kShortestLine = 20;
  const WindowAxis& height = window.height;
  const bool has_room = height.stride == 1 && height.dilation == 1 && height.kernel % lines_per_word != 0;
  return has_room && height.output > 1 && window.width.output >= kShortestLine ? 2 : 1;
}

}  // namespace

Sliding::Sliding(const Preparation& preparation, const Window& window, const kernels::Window& kernel,
                 const std::byte* padding, const ConvWeights* weights)
    : kernel_(kernel),
      window_(window),
      epilogue_(preparation, true, weights == nullptr ? INFINITY : weights->largest_result),
      channels_(preparation.input(0).shape.back()),
      together_(pixels_together(window.width, channels_)),
      phases_(phases_of(window, kernel.lines_per_word)),
      spacing_(window.height.dilation == 1 && window.height.stride <= kernel.lines_per_word
                   ? window.height.stride * phases_
                   : 1),
      words_(channels_ <= 8 || together_ > 1 ? channels_
                                             : round_up(std::min(channels_, kWindowColumns), kColumnBlock)),
      staging_(plan_staging(preparation.kernels)),
      line_rows_(staging_.pixels() / together_),
      padding_(padding, padding + channels_ * size_of(preparation.input(0).dtype)),
      padding_words_(4 * round_up(channels_, kWindowColumns)) {
  const int64_t bytes = size_of(preparation.input(0).dtype);
  for (int64_t channel = 0; channel < channels_; channel += kWindowColumns) {
    const kernels::Source line{&padding_[channel * bytes]};
    kernel_.interleave({.lines = {line, line, line, line},
                        .pixels = 1,
                        .channels = std::min(kWindowColumns, channels_ - channel),
                        .output = padding_words_.data<int32_t>() + channel});
  }
  find_taps();
  if (weights == nullptr) return;
  if (kernel_.lines_per_word == 1) pack<float>(*weights);
  if (kernel_.lines_per_word == 2) pack<int16_t>(*weights);
  if (kernel_.lines_per_word == 4) pack<int8_t>(*weights);
}

/// The last word starts on the earliest line that it can, so that regions share few staged lines.
Shape Sliding::word_starts() const {
  const int64_t last = round_up(std::max<int64_t>(reach() - kernel_.lines_per_word, 0), spacing_);
  Shape starts;
  for (int64_t line = 0; line < reach(); line = starts.back() + kernel_.lines_per_word)
    starts.push_back(std::min(line - line % spacing_, last));
  return starts;
}

Window Sliding::over_words() const {
  Window window = window_;
  window.height.kernel = word_starts().back() / spacing_ + 1;
  window.height.stride = window.height.stride * phases_ / spacing_;
  window.height.output = ceil_div(window.height.output, phases_);
  return window;
}

Staging Sliding::plan_staging(const kernels::Kernels& kernels) const {
  constexpr int64_t kStagedBytes = 24 << 10;
  constexpr int64_t kNarrowest = 128;
  const Window window = over_words();
  const auto& [depth, height, width] = window;
  const int64_t staged_pixels = kStagedBytes / (4 * std::max<int64_t>(words_, 1));
  // Neighbouring regions must not stage mostly the same pixels.
  const int64_t fewest_lines = std::max<int64_t>(4 * height.overlap(), 1);
  const int64_t widest =
      std::max({staged_pixels / height.reach(fewest_lines) / width.stride, 4 * width.overlap(), kNarrowest});
  const int64_t pixels = together_ > 1 ? width.output : std::min(width.output, widest);
  const int64_t lines =
      staged_pixels / width.reach(std::max<int64_t>(pixels, 1)) / height.stride - height.overlap();
  return {kernels, window, {nullptr, words_, 4}, std::max(lines, fewest_lines), pixels};
}

void Sliding::find_taps() {
  const Window window = over_words();
  const Shape starts = word_starts();
  for (int64_t z = 0; z < window.depth.kernel; ++z) {
    for (const int64_t start : starts) {
      const auto line = staging_.taps().subspan(
          (z * window.height.kernel + start / spacing_) * window.width.kernel, window.width.kernel);
      taps_.insert(taps_.end(), line.begin(), line.end());
    }
  }
  for (int64_t pixel = 0; pixel < staging_.lines() * staging_.pixels(); pixel += together_)
    origins_.push_back(staging_.origins(0)[pixel]);
  origins_.resize(origins_.size() + kernels::kWindowPixels);
}

Shape Sliding::places_of_taps(int64_t phase) const {
  const auto& [depth, height, width] = window_;
  const Shape starts = word_starts();
  Shape places;
  for (int64_t z = 0; z < depth.kernel; ++z) {
    // A later phase's window lies that many lines lower in the same words.
    for (int64_t line = phase; line < phase + height.kernel; ++line) {
      const int64_t word = std::ranges::upper_bound(starts, line - kernel_.lines_per_word) - starts.begin();
      const int64_t first_tap = ((phase * depth.kernel + z) * std::ssize(starts) + word) * width.kernel;
      for (int64_t x = 0; x < width.kernel; ++x)
        places.push_back((first_tap + x) * kWindowColumns * kernel_.lines_per_word + line - starts[word]);
    }
  }
  return places;
}

template <class Packed>
void Sliding::pack(const ConvWeights& weights) {
  const int64_t columns = channels_ * together_;
  const int64_t taps = weights.depth();
  multipliers_.resize(round_up(columns, kWindowColumns));
  biases_.resize(multipliers_.size());
  for (int64_t column = 0; column < columns; ++column) {
    multipliers_[column] = weights.multipliers[column % channels_];
    biases_[column] = weights.biases[column % channels_];
  }

  std::vector<Packed> widened(channels_ * taps);
  convert_elements(weights.data, weights.weight_type, reinterpret_cast<std::byte*>(widened.data()),
                   dtype_of<Packed>(), std::ssize(widened));
  const int64_t tile_words = kWindowColumns * phases_ * std::ssize(taps_);
  weights_ = AlignedBuffer(ceil_div(columns, kWindowColumns) * tile_words * 4);
  for (int64_t phase = 0; phase < phases_; ++phase) {
    const Shape places = places_of_taps(phase);
    for (int64_t column = 0; column < columns; ++column) {
      const int64_t first_word = column / kWindowColumns * tile_words + column % kWindowColumns;
      Packed* packed = weights_.data<Packed>() + first_word * kernel_.lines_per_word;
      for (int64_t tap = 0; tap < taps; ++tap) packed[places[tap]] = widened[column % channels_ * taps + tap];
    }
  }
}

void Sliding::run(const Invocation& call) const {
  const BoundEpilogue epilogue(epilogue_, call);
  const int64_t tiles = ceil_div(channels_, kWindowColumns);
  const int64_t tasks = staging_.region_count(call.output.sizes[0]) * tiles;
  call.workers.parallel_for(tasks, [&](int64_t begin, int64_t end, std::byte* scratch) {
    for (int64_t index = begin / tiles; index * tiles < end; ++index) {
      const Region region = staging_.region(index);
      for (int64_t task = std::max(begin, index * tiles); task < std::min(end, (index + 1) * tiles); ++task) {
        const int64_t channel = (task - index * tiles) * kWindowColumns;
        stage(call.inputs[0], region, channel, scratch + epilogue_.scratch_bytes());
        slide(epilogue, region, channel, scratch);
      }
    }
  });
}

void Sliding::stage(const Operand& input, const Region& region, int64_t channel, std::byte* staged) const {
  const WindowAxis& height = window_.height;
  const Staging::Across across = staging_.across(region);
  // If one word covers the window's height, the staging skips the input lines that no output starts on.
  const int64_t spacing = reach() <= kernel_.lines_per_word ? height.stride * phases_ : spacing_;
  kernels::InterleaveArgs args{.pixels = across.pixels,
                               .channels = std::min(kWindowColumns, channels_ - channel),
                               .padding = padding_words_.data<int32_t>() + channel,
                               .before = across.before,
                               .after = across.after,
                               .output_stride = words_};
  staging_.for_each_line(input, region, staged, [&](std::byte* line, int64_t index, int64_t plane) {
    for (int64_t part = 0; part < kernel_.lines_per_word; ++part) {
      const int64_t y = height.source(region.first_line * phases_, part) + index * spacing;
      args.lines[part] = {&padding_[channel * input.element_bytes]};
      if (plane >= 0 && height.holds(y) && across.pixels > 0)
        args.lines[part] = {input.at(plane + y * height.input_stride + across.offset + channel),
                            across.stride};
    }
    args.output = reinterpret_cast<int32_t*>(line);
    kernel_.interleave(args);
  });
}

void Sliding::slide(const BoundEpilogue& epilogue, const Region& region, int64_t channel,
                    std::byte* scratch) const {
  kernels::WindowArgs args{.staged = scratch + epilogue_.scratch_bytes(),
                           .taps = taps_.data(),
                           .tap_count = std::ssize(taps_),
                           .tap_run = window_.width.kernel};
  // Whole lines follow each other in the output.
  const int64_t lines_at_once = region.pixels == window_.width.output && phases_ == 1 ? region.lines : 1;
  const int64_t top = region.first_line * phases_;
  const int64_t lines = std::min(region.lines * phases_, window_.height.output - top);
  Tile tile{window_.row(region.plane, top, region.first_pixel),
            (lines - 1) * window_.width.output + region.pixels, channel,
            std::min(kWindowColumns, channels_ - channel),
            together_ > 1 || (epilogue_.joins_rows() && channels_ < kWindowColumns)};
  BoundRegisterEpilogue in_registers;
  const bool is_in_registers = !multipliers_.empty() && epilogue.bind(tile, together_, in_registers);
  for (int64_t line = 0; line < lines; line += lines_at_once) {
    // There are one or two phases.
    const int64_t phase = line & (phases_ - 1);
    if (!multipliers_.empty()) {
      args.weights = weights_.data<int32_t>() + (channel * phases_ + phase * kWindowColumns) * args.tap_count;
      args.multipliers = &multipliers_[channel];
      args.biases = &biases_[channel];
    }
    args.origins = &origins_[(line >> (phases_ - 1)) * line_rows_];
    args.rows = lines_at_once * (together_ == 1 ? region.pixels : line_rows_);
    if (is_in_registers) {
      args.first_row = line * (together_ == 1 ? window_.width.output : line_rows_);
      kernel_.slide(args, in_registers);
    } else {
      tile.first_row = window_.row(region.plane, top + line, region.first_pixel);
      slide_through_memory(epilogue, args, tile, scratch);
    }
  }
}

void Sliding::slide_through_memory(const BoundEpilogue& epilogue, kernels::WindowArgs args, Tile tile,
                                   std::byte* scratch) const {
  for (int64_t left = args.rows; left > 0;
       left -= args.rows, args.origins += args.rows, tile.first_row += tile.rows) {
    args.rows = std::min(left, kTileFloats / kWindowColumns);
    tile.rows = args.rows * together_;
    kernel_.slide(args, {.storage = kernels::kFloat32,
                         .output = scratch,
                         .output_stride = tile.stride() * together_,
                         .columns = tile.columns * together_});
    epilogue.finish(tile, scratch);
  }
}

}  // namespace intaglio::runtime
