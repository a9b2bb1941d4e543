#include "tools/cli/commands.h"
#include "tools/report/evaluation.h"
#include "tools/terminal/progress.h"
#include "tools/terminal/terminal.h"

namespace intaglio::cli {

void eval_command(const EvalArguments& arguments) {
  const Model model = Model::load(arguments.model);
  ProgressLine progress(stages_of_eval());
  std::vector<std::string> notes;
  const Evaluation evaluation = evaluate_file(model,
                                              {.data = arguments.data,
                                               .labels = arguments.labels,
                                               .against = arguments.against,
                                               .head = parse_head(arguments.head),
                                               .takes_common_classes = arguments.takes_common_classes,
                                               .recordings = {arguments.topics, progress.callback()},
                                               .threads = arguments.threads},
                                              notes);
  progress.clear();
  print_notes(notes);
  print(arguments.json ? report::evaluation_json(evaluation) + '\n' : report::evaluation_text(evaluation));
}

}  // namespace intaglio::cli
