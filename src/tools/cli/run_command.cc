#include "compiler/io_adapters/stored.h"
#include "samples/input_names.h"
#include "samples/sources/sample_files.h"
#include "tools/cli/run_results.h"
#include "tools/terminal/terminal.h"

namespace intaglio::cli {
namespace {

std::optional<heads::Head> head_for_run(const Model& model, const RunArguments& arguments) {
  const HeadOptions options = parse_head(arguments.head);
  const bool needs_head = arguments.drawing_folder || options.min_score;
  if (!needs_head && !heads::stated_head(options, heads::head_of(model))) return std::nullopt;
  return tasks::head_to_use(model, options);
}

/// Empty unless every argument is a recording, or a list or a folder of them.
Paths recordings_among(std::span<const std::string> arguments) {
  Paths all;
  for (const std::string& argument : arguments) {
    const Paths found = recordings_at(argument);
    if (found.empty()) return {};
    all.insert(all.end(), found.begin(), found.end());
  }
  return all;
}

class Run {
 public:
  explicit Run(const RunArguments& arguments)
      : arguments_(arguments),
        session_(Model::load(arguments.model), arguments.threads),
        head_(head_for_run(session_.model(), arguments)),
        recordings_(recordings_among(arguments.inputs)) {
    io_adapters::expect_meaningful_outputs(session_.model());
    std::vector<std::string> notes;
    if (head_) {
      pictures_.emplace(session_.model(), *head_, std::bind_front(&Run::open, this), notes);
    } else {
      plain_feed_.emplace(session_.model(), std::bind_front(&Run::open, this), notes);
    }
    print_notes(notes);
  }

  void run() {
    const SampleSet& samples = feed().samples();
    RunResults results(arguments_, session_.model(), head_, samples.files(),
                       samples.size() == 1 && !moments_);
    // A bad file among many must stop the command before it has replaced any result.
    for (size_t index = 0; index < samples.size(); ++index) {
      samples.check(index);
      results.check(samples.name(index));
    }
    size_t count = 0;
    for (; count < samples.size(); ++count)
      run_sample({samples.name(count), samples.raw(count)}, count, results);
    while (std::optional moment = moments_ ? moments_() : std::nullopt) {
      moment->name = file_name_for(moment->name);
      results.check(moment->name);
      run_sample(std::move(*moment), count++, results);
    }
    results.finish();
  }

 private:
  [[nodiscard]] const io_adapters::Feed& feed() const { return pictures_ ? pictures_->feed() : *plain_feed_; }

  /// Of recordings, only the first moment becomes a sample. The others are taken as they come.
  std::unique_ptr<SampleSource> open(const std::vector<TensorSpec>& inputs, std::vector<std::string>& notes) {
    if (recordings_.empty()) return open_sample_arguments(arguments_.inputs, names_of(inputs), notes);
    moments_ = read_recordings({recordings_, names_of(inputs), {arguments_.topics}, false});
    bool is_first = true;
    return spool_moments([&] { return std::exchange(is_first, false) ? moments_() : std::nullopt; },
                         recordings_);
  }

  void run_sample(Moment sample, size_t number, RunResults& results) {
    std::optional<tasks::Picture> picture;
    if (pictures_) picture = pictures_->take(std::move(sample.sample), number);
    TensorMap inputs =
        picture ? std::move(picture->inputs) : feed().samples().fit(std::move(sample.sample), number);
    const TensorMap outputs = with_context(text("sample ", quote(sample.name)), [&] {
      return session_.run(feed().adapted(std::move(inputs), session_.model()));
    });
    results.add(sample.name, outputs, picture ? &*picture : nullptr);
  }

  const RunArguments& arguments_;
  Session session_;
  std::optional<heads::Head> head_;
  Paths recordings_;
  MomentStream moments_;
  /// Only one of these two is set.
  std::optional<tasks::Pictures> pictures_;
  std::optional<io_adapters::Feed> plain_feed_;
};

}  // namespace

void run_command(const RunArguments& arguments) { Run(arguments).run(); }

}  // namespace intaglio::cli
