#pragma once

#include <stdexcept>
#include <string>

namespace intaglio {

enum class ErrorKind {
  invalid_argument,  ///< An option, a sample or a buffer does not fit.
  io,                ///< A file could not be read or written.
  invalid_model,     ///< An ONNX or .itg file is damaged or malformed.
  unsupported,       ///< The model or the request is valid, but this build or this CPU cannot serve it.
  internal,          ///< A bug in Intaglio.
};

/// The type of every failure. The message names the cause and the way out.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace intaglio
