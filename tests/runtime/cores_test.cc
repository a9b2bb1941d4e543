#include "runtime/cores.h"

#include <gmock/gmock.h>

#include <numeric>

#include "helpers/temporary_folder.h"
#include "support/file.h"
#include "support/text.h"

namespace intaglio::runtime {
namespace {

class DefaultThreads : public testing::Test {
 protected:
  void write(const std::string& name, std::string_view content) const {
    make_folder((root / name).parent_path());
    write_file_atomically(root / name, text(content, "\n"));
  }
  void set_capacities(const std::vector<int>& capacities) const {
    for (size_t core = 0; core < capacities.size(); ++core)
      write(text("sys/devices/system/cpu/cpu", core, "/cpu_capacity"), text(capacities[core]));
  }
  [[nodiscard]] int on_cores(int first, int count) const {
    std::vector<int> cores(count);
    std::iota(cores.begin(), cores.end(), first);
    return default_thread_count(cores, root.path());
  }

  TemporaryFolder root;
};

TEST_F(DefaultThreads, AreOneForEachCoreUpToEight) {
  EXPECT_EQ(on_cores(0, 3), 3);
  EXPECT_EQ(on_cores(0, 64), 8);
}

TEST_F(DefaultThreads, StayWithinTheQuotaOfTheCgroupAndOfItsAncestors) {
  write("proc/self/cgroup", "0::/robot.slice/perception:1.service");
  write("sys/fs/cgroup/robot.slice/perception:1.service/cpu.max", "max 100000");
  EXPECT_EQ(on_cores(0, 6), 6);
  write("sys/fs/cgroup/robot.slice/cpu.max", "350000 100000");
  EXPECT_EQ(on_cores(0, 6), 3);
  EXPECT_EQ(on_cores(0, 2), 2);
  write("sys/fs/cgroup/robot.slice/perception:1.service/cpu.max", "20000 100000");
  EXPECT_EQ(on_cores(0, 6), 1);
}

TEST_F(DefaultThreads, FindAContainersQuotaAtTheTopOfAVersionOneTree) {
  write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "50000");
  write("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "50000");
  EXPECT_EQ(on_cores(0, 6), 6);
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000");
  EXPECT_EQ(on_cores(0, 6), 2);
}

TEST_F(DefaultThreads, LeaveOutLittleArmCoresUnlessThereAreNoOthers) {
  set_capacities({414, 414, 414, 414, 860, 860, 1024});
  EXPECT_EQ(on_cores(0, 7), 3);
  EXPECT_EQ(on_cores(0, 4), 4);
}

TEST_F(DefaultThreads, LeaveOutIntelsEfficientCoresUnlessThereAreNoOthers) {
  set_capacities(std::vector(12, 1024));
  write("sys/devices/cpu_core/cpus", "0-3,5");
  EXPECT_EQ(on_cores(0, 12), 5);
  EXPECT_EQ(on_cores(6, 6), 6);
}

}  // namespace
}  // namespace intaglio::runtime
