// What the files that declare flags share.
#pragma once

#include <CLI/CLI.hpp>

#include "support/text.h"

namespace intaglio::cli {

/// A subcommand that calls `command` with what its options are bound to.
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

/// An option that may be repeated. A callback for each use keeps CLI11 from reading lists into the brackets
/// and commas of a name.
inline CLI::Option* add_repeated(CLI::App& command, const char* flag, std::vector<std::string>& words,
                                 const char* value, const char* help) {
  return command
      .add_option_function<std::string>(
          flag, [&words](const std::string& word) { words.push_back(word); }, help)
      ->trigger_on_parse()
      ->type_name(value);
}

inline void add_threads(CLI::App& command, int& threads) {
  command.add_option("--threads", threads, "Threads to use; by default one for each core, up to 8")
      ->type_name("N");
}

void add_compile(CLI::App& app);
void add_check(CLI::App& app);
/// `program` is the words that run Intaglio.
void add_vendor_commands(CLI::App& app, const std::vector<std::string>& program);

}  // namespace intaglio::cli
