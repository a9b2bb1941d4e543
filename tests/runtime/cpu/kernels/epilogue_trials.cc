#include "runtime/cpu/kernels/epilogue_trials.h"

#include "support/shape.h"
#include "support/text.h"

namespace intaglio::kernels {
namespace {

constexpr int64_t kGap = 3;
constexpr Storage kStorages[] = {kFloat32, kUint8, kInt16};

int64_t size_with_gaps(int64_t rows, int64_t columns) { return rows * (columns + kGap) - kGap; }

void* random_elements(Trial& trial, Storage storage, int64_t count) {
  if (storage == kUint8) return trial.input<uint8_t>(count);
  if (storage == kInt16) return trial.input<int16_t>(count);
  return trial.input<float>(count, Floats::rare_specials);
}

template <class T>
const T* row_of(Trial& trial, int64_t columns, const std::vector<T>& choices) {
  std::vector<T> row(round_up(columns, kColumnBlock));
  for (T& value : row) value = trial.random.pick(choices);
  return trial.buffer(row);
}

Link random_link(Trial& trial, Function function, int64_t rows, int64_t columns) {
  const bool takes_codes = function == Function::add || function == Function::identity;
  const Storage storage = takes_codes ? trial.random.pick(kStorages) : kFloat32;
  return {function,
          storage,
          {-0.25F, 6},
          random_elements(trial, storage, size_with_gaps(rows, columns)),
          columns + kGap,
          row_of<float>(trial, columns, {0.5F, 0.037F}),
          row_of<float>(trial, columns, {0, 3, 128})};
}

/// Each table gets the weights in its own layout. The window is `width` wide, and four lines high.
template <class Packed>
const void* window_weights(Trial& trial, const std::vector<int8_t>& weights, int64_t width) {
  constexpr int64_t kPerWord = 4 / sizeof(Packed);
  std::vector<Packed> packed(weights.size());
  for (int64_t i = 0; i < std::ssize(weights); ++i) {
    const auto [line, place] = std::div(i, width * kWindowColumns);
    packed[(line / kPerWord * width * kWindowColumns + place) * kPerWord + line % kPerWord] = weights[i];
  }
  return trial.buffer(packed);
}

struct WindowShape {
  int64_t channels;
  int64_t rows;
  int64_t width;
  int64_t stride;
  bool is_dense;

  [[nodiscard]] int64_t words() const { return channels <= 8 ? channels : round_up(channels, kColumnBlock); }
  [[nodiscard]] int64_t staged_pixels() const { return (rows - 1) * stride + width + 2; }
};

/// Four lines, between a pixel of padding on each side.
template <class T>
const int32_t* stage(Trial& trial, const Window& kernel, const WindowShape& shape) {
  const int64_t pixels = shape.staged_pixels() - 2;
  const int64_t pixel_stride = shape.channels + (shape.is_dense ? 0 : kGap);
  const int64_t line_words = shape.staged_pixels() * shape.words();
  auto* padding = trial.output<int32_t>(kWindowColumns);
  const Source zero_points{trial.input<T>(shape.channels)};
  kernel.interleave({.lines = {zero_points, zero_points, zero_points, zero_points},
                     .pixels = 1,
                     .channels = shape.channels,
                     .output = padding});

  auto* staged = trial.output<int32_t>(4 / kernel.lines_per_word * line_words + kColumnBlock);
  for (int64_t word = 0; word < 4 / kernel.lines_per_word; ++word) {
    InterleaveArgs args{.pixels = pixels,
                        .channels = shape.channels,
                        .padding = padding,
                        .before = 1,
                        .after = 1,
                        .output = staged + word * line_words,
                        .output_stride = shape.words()};
    for (int64_t line = 0; line < kernel.lines_per_word; ++line)
      args.lines[line] = {trial.input<T>((pixels - 1) * pixel_stride + shape.channels, Floats::rare_specials),
                          pixel_stride};
    kernel.interleave(args);
  }
  return staged;
}

template <class T>
void try_window(Trial& trial, const std::string& name, const Window& kernel, bool pools = false) {
  const auto pack = kernel.lines_per_word == 1   ? window_weights<float>
                    : kernel.lines_per_word == 2 ? window_weights<int16_t>
                                                 : window_weights<int8_t>;
  for (const int64_t channels : {1, 3, 8, 9, 16, 23, 32, 40, 48, 57, 64}) {
    for (const int64_t width : {1, 3, 5}) {
      const WindowShape shape{channels, 1 + trial.random.below(27), width, trial.random.pick(Shape{1, 1, 2}),
                              trial.random.below(2) == 0};
      std::vector<int32_t> origins(shape.rows + kWindowPixels);
      for (int64_t row = 0; row < shape.rows; ++row)
        origins[row] = 4 * shape.words() * (row * shape.stride + row / 9);
      std::vector<int32_t> taps;
      for (int64_t tap = 0; tap < 4 / kernel.lines_per_word * width; ++tap)
        taps.push_back(4 * shape.words() * (tap / width * shape.staged_pixels() + tap % width));
      const int64_t first_row = trial.random.below(3);
      RegisterEpilogue epilogue = random_epilogue(trial, first_row + shape.rows, channels);
      if (pools) {
        epilogue.storage = kFloat32;
        epilogue.output = trial.output<float>(size_with_gaps(first_row + shape.rows, channels));
      }
      kernel.slide({.staged = stage<T>(trial, kernel, shape),
                    .origins = trial.buffer(origins),
                    .rows = shape.rows,
                    .first_row = first_row,
                    .taps = trial.buffer(taps),
                    .tap_count = std::ssize(taps),
                    .tap_run = width,
                    .weights = pack(trial, trial.values<int8_t>(4 * width * kWindowColumns), width),
                    .multipliers = row_of<float>(trial, channels, {1e-3F, -3e-5F}),
                    .biases = trial.input<float>(kWindowColumns)},
                   epilogue);
      keep_results(trial, text(name, " of width ", width), epilogue, first_row + shape.rows);
    }
  }
}

}  // namespace

RegisterEpilogue random_epilogue(Trial& trial, int64_t rows, int64_t columns) {
  std::vector<Link> links(trial.random.below(4));
  for (Link& link : links) link = random_link(trial, trial.random.pick(kLinkFunctions), rows, columns);
  const Storage storage = trial.random.pick(kStorages);
  return {
      .links = trial.buffer(links),
      .link_count = std::ssize(links),
      .storage = storage,
      .inverse_scales = row_of<float>(trial, columns, {1, 2, 21.3F, 5000}),
      .ceilings = row_of<float>(trial, columns, {kCeiling, kCeiling, 90.5F}),
      .zero_points = row_of<int32_t>(
          trial, columns, storage == kUint8 ? std::vector{0, 77, 255} : std::vector{INT16_MIN, 0, INT16_MAX}),
      .output = random_elements(trial, storage, size_with_gaps(rows, columns)),
      .output_stride = columns + kGap,
      .columns = columns};
}

void keep_results(Trial& trial, const std::string& name, const RegisterEpilogue& epilogue, int64_t rows) {
  std::string call = text(name, " into ", rows, "x", epilogue.columns);
  for (const Link& link : std::span(epilogue.links, epilogue.link_count))
    call += text(", ", traits_of(link.function).name);
  const int64_t size = size_with_gaps(rows, epilogue.columns);
  if (epilogue.storage == kUint8) return trial.keep(call, static_cast<const uint8_t*>(epilogue.output), size);
  if (epilogue.storage == kInt16) return trial.keep(call, static_cast<const int16_t*>(epilogue.output), size);
  trial.keep(call, static_cast<const float*>(epilogue.output), size);
}

void try_register_epilogues(Trial& trial) {
  for (int64_t columns = 1; columns <= 150; ++columns) {
    for (const int64_t rows : {1 + columns % 7, 8 + columns % 11}) {
      const Link start = random_link(trial, Function::identity, rows, columns);
      RegisterEpilogue epilogue = random_epilogue(trial, rows, columns);
      // Codes alone stay within the safe magnitude.
      if (epilogue.link_count == 0 && start.storage != kFloat32) {
        epilogue.ceilings = nullptr;
        if (columns % 2 == 0) epilogue.inverse_scales = nullptr;
      }
      trial.use(trial.table.run_in_registers)(start, epilogue, rows);
      keep_results(trial, "run_in_registers", epilogue, rows);
    }
  }
}

void try_windows(Trial& trial) {
  const auto& depthwise = trial.use(trial.table.depthwise);
  try_window<float>(trial, "depthwise floats", depthwise[kFloat32]);
  try_window<uint8_t>(trial, "depthwise bytes", depthwise[kUint8]);
  try_window<int16_t>(trial, "depthwise int16", depthwise[kInt16]);
  try_window<uint8_t>(trial, "long depthwise", trial.use(trial.table.long_depthwise));
  try_window<float>(trial, "max_pool", trial.use(trial.table.max_pool), true);
  try_window<float>(trial, "sum_pool", trial.use(trial.table.sum_pool), true);
}

}  // namespace intaglio::kernels
