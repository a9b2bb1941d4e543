#include "runtime/workers.h"

#include <unistd.h>

#include <algorithm>

#include "runtime/pinning.h"
#include "support/fail.h"
#include "support/float_mode.h"
#include "support/shape.h"

namespace intaglio::runtime {
namespace {

/// Spins at first, then offers the core to whoever is being waited for.
class Backoff {
 public:
  void wait() {
    constexpr int kSpins = 256;
    if (spins_ == kSpins) return std::this_thread::yield();
    ++spins_;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("yield");
#endif
  }

 private:
  int spins_ = 0;
};

}  // namespace

Workers::Workers(int threads, int64_t scratch_bytes)
    : scratch_bytes_(scratch_bytes), owner_(::getpid()), queues_(threads) {
  for (int worker = 0; worker < threads; ++worker) scratch_.emplace_back(scratch_bytes);
  threads_.reserve(threads);
  try {
    for (int worker = 1; worker < threads; ++worker) threads_.emplace_back([this, worker] { serve(worker); });
  } catch (const std::system_error& error) {
    stop();
    fail(ErrorKind::unsupported, "cannot start ", threads, " threads: ", error.what(), ". Ask for fewer.");
  } catch (const std::bad_alloc&) {
    stop();
    throw;
  }
}

Workers::~Workers() { stop(); }

void Workers::stop() {
  state_ = State::stopping;
  state_.notify_all();
  if (::getpid() != owner_) {
    // Destroying a thread that is neither joined nor detached ends the process, and both would touch a thread
    // that is gone. So the handles are leaked.
    new (std::nothrow) std::vector<std::thread>(std::move(threads_));
    return;
  }
  for (std::thread& thread : threads_) thread.join();
}

void Workers::pin_own_threads(std::span<const int> cores) {
  for (size_t index = 0; index < threads_.size(); ++index) pin(threads_[index].native_handle(), cores[index]);
}

void Workers::reserve(int64_t scratch_bytes) {
  if (scratch_bytes <= scratch_bytes_) return;
  for (AlignedBuffer& scratch : scratch_) scratch = AlignedBuffer(scratch_bytes);
  scratch_bytes_ = scratch_bytes;
}

void Workers::wake() {
  state_ = State::running;
  if (!threads_.empty()) state_.notify_all();
}

void Workers::rest() { state_ = State::resting; }

Workers::Queue::Parts Workers::Queue::claim(bool from_front) {
  Parts left = parts.load(std::memory_order_relaxed);
  while (left.begin < left.end) {
    const int32_t half = (left.end - left.begin + 1) / 2;
    const int32_t cut = from_front ? left.begin + half : left.end - half;
    const Parts front{left.begin, cut};
    const Parts back{cut, left.end};
    if (parts.compare_exchange_weak(left, from_front ? back : front, std::memory_order_acquire,
                                    std::memory_order_relaxed))
      return from_front ? front : back;
  }
  return {};
}

void Workers::share(Job job) {
  constexpr int64_t kPartsPerThread = 31;
  job.parts = std::min(job.tasks, kPartsPerThread * count());
  const auto first_part = [&](int worker) {
    return static_cast<int32_t>(ceil_div(job.parts * worker, count()));
  };
  for (int worker = count() - 1; worker >= 0; --worker) {
    queues_[worker].job = job;
    queues_[worker].parts.store({first_part(worker), first_part(worker + 1)}, std::memory_order_release);
  }
  left_to_others_ += job.parts - work_off(0);
  for (Backoff backoff; done_by_others_.load(std::memory_order_acquire) < left_to_others_;) backoff.wait();
}

int64_t Workers::work_off(int worker) {
  int64_t done = 0;
  Desk desk{scratch_[worker].data()};
  for (int turn = 0; turn < count(); ++turn) {
    Queue& queue = queues_[(worker + turn) % count()];
    for (Queue::Parts parts; parts = queue.claim(turn == 0), parts.begin < parts.end;) {
      // The job is read only after a claim: it cannot be replaced while a claimed part is unfinished.
      const Job job = queue.job;
      job.call(job.context, job.tasks * parts.begin / job.parts, job.tasks * parts.end / job.parts, desk);
      done += parts.end - parts.begin;
    }
    // An idle thread keeps off the others' cache lines.
    if (done == 0 && worker > 0) break;
  }
  return done;
}

void Workers::serve(int worker) {
  const IeeeMode mode;
  Backoff backoff;
  for (State state = state_; state != State::stopping; state = state_) {
    if (state == State::resting) {
      state_.wait(State::resting);
    } else if (const int64_t done = work_off(worker); done > 0) {
      done_by_others_.fetch_add(done, std::memory_order_release);
      backoff = {};
    } else {
      backoff.wait();
    }
  }
}

}  // namespace intaglio::runtime
