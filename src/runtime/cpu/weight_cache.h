#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "support/shape.h"

namespace intaglio::runtime {

/// What takes a pass over one step's weights to make. A model whose size is bounded prepares the step again
/// for each size, and those operations share it.
class WeightCache {
 public:
  /// `purpose` is a literal that stands for one type of result, and `details` are all else that it depends
  /// on.
  template <class Make>
  auto get(std::string_view purpose, Shape details, Make make) {
    using Result = const decltype(make());
    std::shared_ptr<const void>& entry = entries_[{purpose, std::move(details)}];
    if (entry == nullptr) entry = std::make_shared<Result>(make());
    return std::static_pointer_cast<Result>(entry);
  }

 private:
  std::map<std::pair<std::string_view, Shape>, std::shared_ptr<const void>> entries_;
};

}  // namespace intaglio::runtime
