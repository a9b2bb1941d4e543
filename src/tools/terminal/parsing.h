// CLI11 helpers for the files that declare commands and flags.
#pragma once

#include <CLI/CLI.hpp>

#include "api/option_text.h"
#include "compiler/heads/head.h"
#include "support/text.h"

namespace intaglio::cli {

/// Adds a subcommand that calls `command`. Returns it with the arguments to bind its options to.
template <class Arguments>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, void (*command)(const Arguments&),
                                             const char* name, const char* summary, const char* example) {
  CLI::App& subcommand = *app.add_subcommand(name, summary);
  auto arguments = std::make_shared<Arguments>();
  subcommand.footer(text("Example:\n  intaglio ", app.get_parent() != nullptr ? app.get_name() + ' ' : "",
                         name, ' ', example));
  subcommand.callback([=] { command(*arguments); });
  return {subcommand, *arguments};
}

/// Adds an option that takes a value, which the help calls `value`.
template <class Variable>
CLI::Option* add_value(CLI::App& command, const char* flag, Variable& variable, const char* value,
                       const std::string& help) {
  return command.add_option(flag, variable, help)->type_name(value);
}

/// Adds an option that may be repeated. A callback for each use keeps CLI11 from parsing the brackets and
/// commas in a name as a list.
inline CLI::Option* add_repeated(CLI::App& command, const char* flag, std::vector<std::string>& words,
                                 const char* value, const char* help) {
  return command
      .add_option_function<std::string>(
          flag, [&words](const std::string& word) { words.push_back(word); }, help)
      ->trigger_on_parse()
      ->type_name(value);
}

inline void add_threads(CLI::App& command, int& threads) {
  add_value(command, "--threads", threads, "N", "Threads to use; by default one for each big core, up to 8");
}

inline void add_topics(CLI::App& command, std::vector<std::string>& topics) {
  add_repeated(command, "--topic", topics, "[INPUT=]TOPIC",
               "What an input takes from a ROS 2 bag; may be repeated");
}

inline void add_head(CLI::App& command, HeadWords& words) {
  add_value(command, "--head", words.name, "NAME",
            text("What the outputs mean, unless the model says: ", heads::kHeadWords));
  add_value(command, "--classes", words.classes, "FILE|NAME,NAME...",
            "The names of the model's classes, in order");
}

void add_compile(CLI::App& app);
void add_check(CLI::App& app);
/// `program` is the words that run Intaglio.
void add_vendor_commands(CLI::App& app, const std::vector<std::string>& program);

}  // namespace intaglio::cli
