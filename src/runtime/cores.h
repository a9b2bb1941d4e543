// How many threads a session starts by default, from what Linux says of the cores and of the process.
#pragma once

#include <filesystem>
#include <span>

namespace intaglio::runtime {

/// One thread for each big core that this process may use, within its cgroup's quota, and up to the number
/// beyond which small networks gain nothing.
int default_thread_count();

/// The same for a process that may use these cores, with /proc and /sys under `root`.
int default_thread_count(std::span<const int> allowed_cores, const std::filesystem::path& root);

}  // namespace intaglio::runtime
