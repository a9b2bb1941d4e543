// Times the matrix product of each instruction set against the core's peak, which it measures alongside.
//
//     cmake --build build/cmake --target kernel_speed && build/cmake/kernel_speed
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string_view>
#include <vector>

#include "runtime/cpu/kernels/registry.h"
#include "support/aligned_buffer.h"
#include "support/dtype.h"
#include "support/shape.h"

namespace intaglio::kernels {
namespace {

constexpr int64_t kPeakWords = 12 * 4096;

// Twelve independent sums, and nothing from memory.
#define INTAGLIO_PEAK(instructions)                                                                         \
  [] {                                                                                                      \
    asm volatile("vzeroall; mov $4096, %%eax\n1:\n.irp n,0,1,2,3,4,5,6,7,8,9,10,11\n" instructions          \
                 "\n.endr\ndec %%eax; jnz 1b; vzeroupper" ::                                                \
                     : "eax", "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", \
                       "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");                       \
  }

struct Peak {
  std::string_view set;
  Storage storage;
  void (*spin)();
};

constexpr auto kPeaks = std::to_array<Peak>({
    {"avx2", kFloat32, INTAGLIO_PEAK("vfmadd231ps %%ymm14, %%ymm15, %%ymm\\n")},
    {"avx2", kInt16, INTAGLIO_PEAK("vpmaddwd %%ymm14, %%ymm15, %%ymm13; vpaddd %%ymm13, %%ymm\\n, %%ymm\\n")},
    {"avx2", kUint8,
     INTAGLIO_PEAK("vpmaddubsw %%ymm14, %%ymm15, %%ymm13; vpmaddwd %%ymm14, %%ymm13, %%ymm13;"
                   "vpaddd %%ymm13, %%ymm\\n, %%ymm\\n")},
    {"zen2", kUint8,
     INTAGLIO_PEAK("vpmaddubsw %%ymm14, %%ymm15, %%ymm13; vpaddw %%ymm13, %%ymm\\n, %%ymm\\n;"
                   "vpsraw $8, %%ymm13, %%ymm13; vpaddw %%ymm13, %%ymm\\n, %%ymm\\n")},
    {"avxvnni", kInt16, INTAGLIO_PEAK("%{vex%} vpdpwssd %%ymm14, %%ymm15, %%ymm\\n")},
    {"avxvnni", kUint8, INTAGLIO_PEAK("%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\n")},
    {"avx512", kFloat32, INTAGLIO_PEAK("vfmadd231ps %%zmm14, %%zmm15, %%zmm\\n")},
    {"avx512", kInt16,
     INTAGLIO_PEAK("vpmaddwd %%zmm14, %%zmm15, %%zmm13; vpaddd %%zmm13, %%zmm\\n, %%zmm\\n")},
    {"avx512", kUint8,
     INTAGLIO_PEAK("vpmaddubsw %%zmm14, %%zmm15, %%zmm13; vpmaddwd %%zmm14, %%zmm13, %%zmm13;"
                   "vpaddd %%zmm13, %%zmm\\n, %%zmm\\n")},
    {"avx512vnni", kInt16, INTAGLIO_PEAK("vpdpwssd %%zmm14, %%zmm15, %%zmm\\n")},
    {"avx512vnni", kUint8, INTAGLIO_PEAK("vpdpbusd %%zmm14, %%zmm15, %%zmm\\n")},
});

struct Size {
  int64_t depth;
  int64_t columns;
};
constexpr auto kSizes =
    std::to_array<Size>({{16, 16}, {144, 16}, {32, 64}, {128, 64}, {576, 64}, {2304, 64}});

/// They take turns, since the clock's speed depends on what runs.
std::array<double, 2> least_seconds(const std::array<std::function<void()>, 2>& works) {
  using Clock = std::chrono::steady_clock;
  std::array<double, 2> least = {1, 1};
  for (int turn = 0; turn < 4000; ++turn) {
    const Clock::time_point start = Clock::now();
    works[turn % 2]();
    least[turn % 2] = std::min(least[turn % 2], std::chrono::duration<double>(Clock::now() - start).count());
  }
  return least;
}

/// The product's and the peak's, in multiply-adds a second.
std::array<double, 2> speeds(const Kernels& table, const Peak& peak, Size size) {
  const DType activations = kStorageTypes[peak.storage];
  const Product& gemm =
      choose_product(table, activations, is_float(activations) ? DType::f32 : DType::i8, true);
  constexpr int64_t kRows = 48;
  const Stretch stretch{.words = size.depth / gemm.tile_depth};
  const int64_t stride = 4 * stretch.words + kAlignment;
  const AlignedBuffer patches(kRows * stride);
  const AlignedBuffer weights(4 * stretch.words * size.columns);
  const AlignedBuffer zeros(4 * size.columns);
  const AlignedBuffer output(4 * kRows * size.columns);
  const int64_t repeats = ceil_div(1 << 22, kRows * size.depth * size.columns);
  const auto multiply = [&] {
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
      gemm.multiply({patches.data(), stride, nullptr, &stretch, weights.data(), stretch.words,
                     zeros.data<float>(), zeros.data<float>(), output.data<float>(), size.columns, kRows,
                     size.columns});
    }
  };
  const auto [seconds, peak_seconds] = least_seconds({multiply, peak.spin});
  return {repeats * kRows * size.depth * size.columns / seconds,
          kPeakWords * table.lanes * gemm.tile_depth / peak_seconds};
}

void print_row(const Kernels& table, const Peak& peak) {
  std::printf("| %s | %s | %.0f |", table.name, std::array{"float", "int8", "int16"}[peak.storage],
              speeds(table, peak, kSizes.back())[1] / 1e9);
  for (const Size size : kSizes) {
    const auto [reached, most] = speeds(table, peak, size);
    std::printf(" %.0f%% |", 100 * reached / most);
  }
  std::printf("\n");
}

void print_table() {
  std::printf("| Set | Type | Peak GMAC/s |");
  for (const Size size : kSizes) std::printf(" %ld to %ld |", size.depth, size.columns);
  std::printf("\n| --- | --- |");
  for (size_t column = 0; column <= kSizes.size(); ++column) std::printf(" ---: |");
  std::printf("\n");
  for (const auto& [table, available] : instruction_sets()) {
    if (!available) std::fprintf(stderr, "Skipped %s, which this CPU lacks.\n", table->name);
    for (const Peak& peak : kPeaks) {
      if (available && peak.set == table->name) print_row(*table, peak);
    }
  }
}

}  // namespace
}  // namespace intaglio::kernels

int main() { intaglio::kernels::print_table(); }
