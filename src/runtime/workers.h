#pragma once

#include <sys/types.h>

#include <atomic>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "support/aligned_buffer.h"

namespace intaglio::runtime {

/// A session's threads, the caller's among them, and their scratch memory.
///
/// Between `wake` and `rest` the threads spin, because a step is often shorter than a wake-up. Otherwise they
/// sleep. The caller waits for claimed work, never for a thread, so a thread that has no core holds nobody
/// up. Steps divide their outputs and never a sum, so results do not depend on the number of threads.
class Workers {
 public:
  Workers(int threads, int64_t scratch_bytes);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] int count() const { return static_cast<int>(scratch_.size()); }

  /// Takes a core for each thread but the caller's.
  void pin_own_threads(std::span<const int> cores);

  /// Makes each thread's scratch memory at least this large. No job may be under way.
  void reserve(int64_t scratch_bytes);

  void wake();
  void rest();

  /// Calls `work(begin, end, scratch)` on ranges that together cover [0, tasks). `work` must not throw.
  template <class Work>
  void parallel_for(int64_t tasks, const Work& work) {
    divide(tasks, [&](int64_t begin, int64_t end, Desk& desk) { work(begin, end, desk.scratch); });
  }

  /// For groups of tasks that all read what `prepare(group, scratch)` leaves in the scratch memory. Calls
  /// `work(group, task, scratch)` for each task. A thread prepares again only when it moves to another group.
  template <class Prepare, class Work>
  void parallel_groups(int64_t groups, int64_t tasks_per_group, const Prepare& prepare, const Work& work) {
    divide(groups * tasks_per_group, [&](int64_t begin, int64_t end, Desk& desk) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t group = task / tasks_per_group;
        if (std::exchange(desk.group, group) != group) prepare(group, desk.scratch);
        work(group, task - group * tasks_per_group, desk.scratch);
      }
    });
  }

  /// As `parallel_for`, for items too small to be a task each.
  template <class Work>
  void parallel_items(int64_t items, int64_t elements_per_item, const Work& work) {
    constexpr int64_t kElementsPerTask = 8192;
    const int64_t grain = std::max<int64_t>(kElementsPerTask / std::max<int64_t>(elements_per_item, 1), 1);
    parallel_for((items + grain - 1) / grain, [&](int64_t begin, int64_t end, std::byte* scratch) {
      work(begin * grain, std::min(end * grain, items), scratch);
    });
  }

 private:
  /// What one thread keeps while it works on one job.
  struct Desk {
    std::byte* scratch;
    int64_t group = -1;
  };
  struct Job {
    int64_t tasks;
    int64_t parts;
    const void* context;
    void (*call)(const void*, int64_t, int64_t, Desk&);
  };
  enum class State : int { resting, running, stopping };

  /// The parts of the job that one thread starts with, and nobody has claimed yet.
  struct alignas(kAlignment) Queue {
    struct alignas(8) Parts {
      int32_t begin = 0;
      int32_t end = 0;
    };
    /// Claims half of them, from the front or the back.
    Parts claim(bool from_front);

    std::atomic<Parts> parts;
    /// Each queue has a copy of the job, so that one cache line brings a thread both the job and its parts.
    Job job{};
  };

  template <class Work>
  void divide(int64_t tasks, const Work& work) {
    if (tasks <= 0) return;
    if (tasks == 1 || count() == 1) {
      Desk desk{scratch_[0].data()};
      return work(0, tasks, desk);
    }
    share({.tasks = tasks,
           .context = &work,
           .call = [](const void* context, int64_t begin, int64_t end, Desk& desk) {
             (*static_cast<const Work*>(context))(begin, end, desk);
           }});
  }

  void share(Job job);
  /// Empties the worker's own queue, and then steals from the back of the others. Gives the parts done.
  int64_t work_off(int worker);
  void serve(int worker);
  void stop();

  std::vector<AlignedBuffer> scratch_;
  int64_t scratch_bytes_;
  std::vector<std::thread> threads_;
  /// Threads do not survive a fork. A child process does all the work itself, and must not join them.
  pid_t owner_;
  /// Each thread starts on the same share of every job, whose rows its cache holds from the step before.
  std::vector<Queue> queues_;
  alignas(kAlignment) std::atomic<State> state_ = State::resting;
  /// These count the parts of all jobs so far. The caller never writes to `done_by_others_`, since a cache
  /// line that moves between cores costs as much as a small step.
  alignas(kAlignment) std::atomic<int64_t> done_by_others_ = 0;
  alignas(kAlignment) int64_t left_to_others_ = 0;
};

}  // namespace intaglio::runtime
