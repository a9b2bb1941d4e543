// Non-maximum suppression.
#include <bit>
#include <cmath>

#include "numerics/suppression.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {
namespace {

/// The boxes that pass the threshold, best first. They are sorted in growing batches, since a limit on the
/// result often leaves most of them unread.
class Ranking {
 public:
  struct Entry {
    float score;
    int64_t box;
  };

  Ranking(std::span<const float> scores, const Suppression& suppression, Entry* room)
      : next_(room),
        sorted_(room),
        end_(room),
        batch_(std::clamp<int64_t>(suppression.most, 16, 256) * 5 / 4) {
    constexpr int64_t kGroup = 16;
    const float limit = suppression.score_limit;
    for (int64_t first = 0; first < std::ssize(scores); first += kGroup) {
      // Few of a detector's scores pass, so they are first counted in groups, which the compiler vectorizes.
      const int64_t last = std::min(first + kGroup, std::ssize(scores));
      if (last - first == kGroup) {
        int32_t passing = 0;
        for (int64_t i = 0; i < kGroup; ++i) passing += scores[first + i] > limit ? 1 : 0;
        if (passing == 0) continue;
      }
      for (int64_t box = first; box < last; ++box) {
        if (scores[box] > limit) *end_++ = {scores[box], box};
      }
    }
  }

  [[nodiscard]] bool empty() const { return next_ == end_; }

  int64_t pop() {
    if (next_ == sorted_) {
      const auto is_better = [](const Entry& a, const Entry& b) {
        return a.score > b.score || (a.score == b.score && a.box < b.box);
      };
      sorted_ += std::min(batch_, end_ - next_);
      batch_ *= 8;
      std::nth_element(next_, sorted_, end_, is_better);
      std::sort(next_, sorted_, is_better);
    }
    return next_++->box;
  }

 private:
  Entry* next_;
  Entry* sorted_;
  Entry* end_;
  int64_t batch_;
};

/// The boxes that stay. Few pairs touch at all, so a new box is first compared with a block of them at once.
class Survivors {
 public:
  static constexpr int64_t kBlockBoxes = 16;
  struct Block {
    float low[2][kBlockBoxes];
    float high[2][kBlockBoxes];
  };

  explicit Survivors(Block* room) : blocks_(room) {}

  [[nodiscard]] int64_t count() const { return count_; }

  void add(const Corners& box) {
    Block& block = blocks_[count_ / kBlockBoxes];
    const int64_t lane = count_++ % kBlockBoxes;
    for (const int side : {0, 1}) {
      // An unused lane touches nothing.
      if (lane == 0) std::ranges::fill(block.low[side], INFINITY);
      if (lane == 0) std::ranges::fill(block.high[side], -INFINITY);
      block.low[side][lane] = box.low[side];
      block.high[side][lane] = box.high[side];
    }
  }

  [[nodiscard]] bool hide(const Corners& box, const Suppression& suppression) const {
    for (const Block& block : std::span(blocks_, ceil_div(count_, kBlockBoxes))) {
      for (uint32_t lanes = touching(block, box); lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        const Corners better{{block.low[0][lane], block.low[1][lane]},
                             {block.high[0][lane], block.high[1][lane]}};
        if (suppression.hides(better, box)) return true;
      }
    }
    return false;
  }

 private:
  /// A bit for each lane whose box meets this one. Every CPU has vectors of four floats.
  static uint32_t touching(const Block& block, const Corners& box) {
    using Floats = float __attribute__((vector_size(16), aligned(4)));
    using Bits = int32_t __attribute__((vector_size(16)));
    Bits found{};
#pragma GCC unroll 4
    for (int lane = 0; lane < kBlockBoxes; lane += 4) {
      const auto meets = [&](int side) {
        return (*reinterpret_cast<const Floats*>(block.low[side] + lane) < box.high[side]) &
               (*reinterpret_cast<const Floats*>(block.high[side] + lane) > box.low[side]);
      };
      found |= meets(0) & meets(1) & (Bits{1, 2, 4, 8} << lane);
    }
    return found[0] | found[1] | found[2] | found[3];
  }

  Block* blocks_;
  int64_t count_ = 0;
};

class Suppress final : public Operation {
 public:
  Suppress(const Preparation& preparation, const steps::Suppress& kind)
      : centered_(kind.centered), capacity_(preparation.input(1).shape[2]) {}

  void run(const Invocation& call) const override {
    const Operand& boxes = call.inputs[0];
    const Operand& scores = call.inputs[1];
    const Suppression suppression{centered_, *call.inputs[2].at<int64_t>(0), *call.inputs[3].at<float>(0),
                                  *call.inputs[4].at<float>(0)};
    int64_t rows = 0;
    const auto add_row = [&](const std::array<int64_t, 3>& row) {
      if (rows < call.output.sizes[0])
        std::ranges::copy(row, call.output.at<int64_t>(rows++ * call.output.strides[0]));
    };
    call.workers.parallel_for(1, [&](int64_t /*begin*/, int64_t /*end*/, std::byte* scratch) {
      for (int64_t image = 0; image < scores.sizes[0]; ++image) {
        for (int64_t label = 0; label < scores.sizes[1]; ++label) {
          Ranking ranking({scores.at<float>(image * scores.strides[0] + label * scores.strides[1]),
                           static_cast<size_t>(scores.sizes[2])},
                          suppression, reinterpret_cast<Ranking::Entry*>(scratch));
          Survivors survivors(reinterpret_cast<Survivors::Block*>(scratch + ranking_bytes()));
          while (!ranking.empty() && survivors.count() < suppression.most) {
            const int64_t box = ranking.pop();
            const Corners corners =
                suppression.corners_of(boxes.at<float>(image * boxes.strides[0] + box * boxes.strides[1]));
            if (survivors.hide(corners, suppression)) continue;
            survivors.add(corners);
            add_row({image, label, box});
          }
        }
      }
    });
    while (rows < call.output.sizes[0]) add_row({-1, -1, -1});
  }

  [[nodiscard]] int64_t scratch_bytes() const override {
    return ranking_bytes() + ceil_div(capacity_, Survivors::kBlockBoxes) * int64_t{sizeof(Survivors::Block)};
  }

 private:
  [[nodiscard]] int64_t ranking_bytes() const { return capacity_ * int64_t{sizeof(Ranking::Entry)}; }

  bool centered_;
  int64_t capacity_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Suppress& kind) {
  return std::make_unique<Suppress>(preparation, kind);
}

}  // namespace intaglio::runtime
