#pragma once

#include "frontends/onnx/source_model.h"
#include "intaglio/error.hpp"

namespace intaglio::onnx {

/// Gathers what is wrong with a model, so that the user learns all of it at once.
class Problems {
 public:
  void add(const SourceNode& node, const Error& error);
  /// Throws one error that lists all the problems, if there are any.
  void report() const;

 private:
  struct Group {
    std::string op;
    std::string reason;
    std::vector<std::string> nodes;
  };

  std::vector<Group> groups_;
  ErrorKind kind_ = ErrorKind::unsupported;
};

}  // namespace intaglio::onnx
