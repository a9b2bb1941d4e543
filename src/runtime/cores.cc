#include "runtime/cores.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <vector>

#include "support/text.h"

namespace intaglio::runtime {
namespace {

using std::filesystem::path;

constexpr int64_t kMostByDefault = 8;

/// The number that a file starts with, or 0.
int64_t number_in(const path& file) {
  int64_t number = 0;
  std::ifstream(file) >> number;
  return number;
}

/// The whole cores that one cgroup's quota pays for. Threads spin during a run, so one for a fraction of a
/// core would use up the quota, and the kernel would then stop them all.
int64_t cores_paid_by(const path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  // Version 2 has both numbers in one file. It writes "max" for no quota, and version 1 writes -1.
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    quota = number_in(group / "cpu.cfs_quota_us");
    period = number_in(group / "cpu.cfs_period_us");
  }
  return quota > 0 && period > 0 ? std::max<int64_t>(quota / period, 1) : kMostByDefault;
}

/// Each ancestor's quota binds too. In a container, the top of the tree may be the process's own group.
int64_t cores_within_quota(const path& root) {
  int64_t cores = kMostByDefault;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string id, controllers, name; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, name);) {
    if (!controllers.empty() && text(",", controllers, ",").find(",cpu,") == std::string::npos) continue;
    path group = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    cores = std::min(cores, cores_paid_by(group));
    for (const path& part : path(name).relative_path()) cores = std::min(cores, cores_paid_by(group /= part));
  }
  return cores;
}

/// Whether a list such as "0-3,8" has the core.
bool lists(const std::string& list, int core) {
  std::istringstream ranges(list);
  for (int first = 0; ranges >> first; ranges.ignore()) {
    int last = first;
    if (ranges.peek() == '-') ranges.ignore() >> last;
    if (first <= core && core <= last) return true;
  }
  return false;
}

/// Every step waits for its last part, so a thread on a little core can cost more than it adds.
int64_t big_cores_among(std::span<const int> cores, const path& root) {
  std::string intel_big_cores;
  std::ifstream(root / "sys/devices/cpu_core/cpus") >> intel_big_cores;
  std::vector<int64_t> capacities;
  for (const int core : cores) {
    capacities.push_back(intel_big_cores.empty()
                             ? number_in(root / text("sys/devices/system/cpu/cpu", core, "/cpu_capacity"))
                             : int64_t{lists(intel_big_cores, core)});
  }
  // The middle one of three kinds of core counts as big.
  const int64_t greatest = std::ranges::max(capacities);
  return std::ranges::count_if(capacities, [&](int64_t capacity) { return 3 * capacity >= 2 * greatest; });
}

}  // namespace

int default_thread_count(std::span<const int> allowed_cores, const path& root) {
  return static_cast<int>(std::min(big_cores_among(allowed_cores, root), cores_within_quota(root)));
}

int default_thread_count() {
  cpu_set_t allowed;
  // The call fails on a machine with more cores than the set holds.
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return static_cast<int>(cores_within_quota("/"));
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return default_thread_count(cores, "/");
}

}  // namespace intaglio::runtime
