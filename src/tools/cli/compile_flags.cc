#include "tools/cli/commands.h"
#include "tools/terminal/parsing.h"

namespace intaglio::cli {
namespace {

void add_quantization(CLI::App& command, OptionWords& words) {
  command
      .add_option("--precision", words.precision,
                  "auto is int8, with more only where the target needs it; float needs no samples")
      ->type_name("auto|int8|int16|float");
  command
      .add_option(
          "--target-db", words.target_db,
          text("What auto brings every output to, against float; by default ", kDefaultTargetDecibels))
      ->type_name("DB");
  command
      .add_option("--activation-scales", words.activation_scales,
                  "per-tensor is for hardware that needs it; by default per-channel")
      ->type_name("per-channel|per-tensor");
  command.add_flag("--symmetric", words.symmetric, "Put zero in the middle of every range");
  command.add_option("--ranges", words.ranges, "How ranges are chosen; auto takes the best for each tensor")
      ->type_name("auto|min-max|percentile[:99.99]|kl|least-error");
  command.add_option("--rounding", words.rounding, "How weights are rounded; by default compensated")
      ->type_name("nearest|bias-corrected|compensated");
}

void add_control(CLI::App& command, CompileArguments& arguments) {
  OptionWords& words = arguments.options;
  add_repeated(command, "--set-precision", words.set_precision, "SELECTOR=int8|int16|float|auto",
               "For a node, a tensor, a pattern with * and ?, or op:Conv; may be repeated");
  add_repeated(command, "--set-range", words.set_range, "SELECTOR=LOW:HIGH|METHOD",
               "The range that the selected codes cover; may be repeated");
  add_repeated(command, "--share-scale", words.share_scale, "SELECTOR[=yes|no]",
               "One scale for all selected; no lets a Concat's inputs keep their own");
  command.add_option("--save-plan", arguments.save_plan, "Write every choice as YAML that can be edited")
      ->type_name("FILE");
  command.add_option("--plan", words.plan, "Follow a saved plan")->type_name("FILE");
  command.add_option("--save-statistics", arguments.save_statistics, "Write what calibration saw")
      ->type_name("FILE");
  command.add_option("--statistics", words.statistics, "Use saved statistics, and do not calibrate")
      ->type_name("FILE");
}

void add_interface(CLI::App& command, OptionWords& words) {
  add_repeated(command, "--input-format", words.input_formats, "[NAME=]FORMAT[:video][:nchw]",
               "The input takes a camera's bytes: rgb, bgr, gray, yuv444, nv12 or nv12-planes");
  command.add_option("--input-batch", words.input_batch, "Run a model of batch 1 on so many samples at once")
      ->type_name("N");
  add_repeated(command, "--separate-batch", words.separate_batch, "NAME",
               "Each entry of this input's batch becomes an input; '*' is all");
  add_repeated(command, "--output-node", words.output_nodes, "NAME",
               "The results of these nodes replace the outputs; may be repeated");
  add_repeated(command, "--remove-node-type", words.remove_node_types, "TYPE",
               "Leave Quantize, Dequantize, Transpose, Reshape, Cast or Softmax at the edges to the caller");
}

void add_targets(CLI::App& command, CompileArguments& arguments) {
  command
      .add_option("--march", arguments.options.march,
                  "Plan within the rules of this BPU, such as bayes-e or nash-m")
      ->type_name("M");
  command
      .add_flag("--fast-perf", arguments.options.fast_perf,
                "Calibrate on generated samples; the file is good for timing only")
      ->excludes("--calib");
  add_repeated(command, "--export", arguments.exports, "qdq=FILE|openexplorer=DIR",
               "Also write files for other toolchains; may be repeated");
  command.add_flag("--split", arguments.split,
                   "Cut an openexplorer export into parts for the BPU and for Intaglio's runtime");
  CLI::Option* config = command.add_option("--config", arguments.config, "Build from an OpenExplorer config")
                            ->type_name("FILE");
  for (const char* settled :
       {"model", "--calib", "--input-shape", "--precision", "--activation-scales", "--symmetric", "--ranges",
        "--rounding", "--mean", "--std", "--color", "--resize", "--input-format", "--input-batch",
        "--separate-batch", "--output-node", "--remove-node-type", "--march"})
    config->excludes(settled);
}

}  // namespace

void add_compile(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, compile_command, "compile", "Compile an ONNX model into an .itg file",
                  "yolox.onnx --calib photos --std 1 --color bgr --resize letterbox");
  command.add_option("model", arguments.model, "The ONNX model")->type_name("MODEL.onnx");
  command.add_option("--calib", arguments.calibration, "A folder of photographs, .npy or .npz files")
      ->type_name("DIR");
  command.add_option("-o,--output", arguments.output, "The file to write; by default beside the model")
      ->type_name("OUT.itg");
  command.add_option("--report", arguments.report, "Also write a report: did it work, and if not, where")
      ->type_name("FILE.html|FILE.json");
  command
      .add_option("--input-shape", arguments.input_shapes,
                  "An input's shape, once for each input; '<=40000x4' lets a length vary")
      ->type_name("NAME=1x3x320x320")
      ->allow_extra_args(false);
  OptionWords& words = arguments.options;
  add_quantization(command, words);
  add_control(command, arguments);
  command
      .add_option("--mean", words.mean, "Subtracted from pixels of 0 to 255; one value, or three with commas")
      ->type_name("M");
  command
      .add_option("--std", words.deviation,
                  "Then they are divided by this; photographs need one of the two, unless the model says")
      ->type_name("S");
  command.add_option("--color", words.color, "The model's order of channels; by default rgb")
      ->type_name("rgb|bgr|yuv");
  command.add_option("--resize", words.resize, "How photographs are fitted; by default stretch")
      ->type_name("stretch|letterbox|centred-letterbox");
  add_repeated(command, "--feedback", words.feedback, "OUTPUT=INPUT",
               "The output is that input in the next frame; may be repeated");
  add_interface(command, words);
  add_targets(command, arguments);
  add_threads(command, words.threads);
}

}  // namespace intaglio::cli
