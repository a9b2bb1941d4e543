#include "program/container.h"
#include "support/fail.h"
#include "support/file.h"
#include "tools/cli/commands.h"
#include "tools/report/info.h"
#include "tools/terminal/terminal.h"

namespace intaglio::cli {

void info_command(const InfoArguments& arguments) {
  const std::filesystem::path path = arguments.model;
  std::vector<std::byte> bytes = read_file(path);
  const auto describe = [&](const auto& model) {
    return arguments.json ? report::info_json(model) + '\n' : report::info_text(model);
  };
  // The extension counts too, so that an .itg file with a damaged start is not reported as bad ONNX.
  const bool is_compiled = has_container_magic(bytes) || path.extension() == ".itg";
  print(with_context(quote(path), [&] {
    return is_compiled ? describe(Model::from_bytes(std::move(bytes)))
                       : describe(onnx::parse_model(bytes, path.parent_path()));
  }));
}

}  // namespace intaglio::cli
