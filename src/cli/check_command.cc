#include "cli/commands.h"
#include "cli/terminal.h"
#include "openexplorer/check.h"

namespace intaglio::cli {

void check_command(const CheckArguments& arguments) {
  if (!arguments.config && (arguments.model.empty() || !arguments.march))
    fail(ErrorKind::invalid_argument,
         "give MODEL.onnx with --march, such as bayes-e or nash-m, or give --config FILE.");
  const openexplorer::CheckResult result =
      arguments.config ? openexplorer::check_config(*arguments.config)
                       : openexplorer::check_model(
                             arguments.model, {*arguments.march},
                             parse_options({split_input_shapes(arguments.input_shapes)}).input_shapes);
  print_notes(result.notes);
  print(result.text);
  if (result.failure) throw Error(*result.failure);
}

}  // namespace intaglio::cli
