#include "tools/cli/commands.h"
#include "tools/terminal/parsing.h"

namespace intaglio::cli {
namespace {

void add_quantization(CLI::App& command, OptionWords& words) {
  add_value(command, "--precision", words.precision, "auto|int8|int16|float",
            "auto is int8, with more only where the target needs it; float needs no samples");
  add_value(command, "--target-db", words.target_db, "DB",
            text("The SQNR that auto brings every output to; by default ", kDefaultTargetDecibels));
  add_value(command, "--activation-scales", words.activation_scales, "per-channel|per-tensor",
            "per-tensor is for hardware that needs it; by default per-channel");
  command.add_flag("--symmetric", words.symmetric, "Make every range symmetric about zero");
  command.add_flag("--round-products", words.round_products,
                   "Round both operands of products of computed tensors, for a Q/DQ export");
  add_value(command, "--ranges", words.ranges, "auto|min-max|percentile[:99.99]|kl|least-error",
            "How ranges are chosen; auto takes the best for each tensor");
  add_value(command, "--rounding", words.rounding, "nearest|bias-corrected|compensated",
            "How weights are rounded; by default compensated");
  add_value(command, "--effort", words.effort, "none|low|medium|high",
            "The time to spend on learning ranges, where the target is missed; by default medium");
}

void add_control(CLI::App& command, CompileArguments& arguments) {
  OptionWords& words = arguments.options;
  add_repeated(command, "--set-precision", words.set_precision, "SELECTOR=int8|int16|float|auto",
               "For a node, a tensor, a pattern with * and ?, or op:Conv; may be repeated");
  add_repeated(command, "--set-range", words.set_range, "SELECTOR=LOW:HIGH|METHOD",
               "The range that the selected codes cover; may be repeated");
  add_repeated(command, "--share-scale", words.share_scale, "SELECTOR[=yes|no]",
               "One scale for all selected; no lets a Concat's inputs keep their own");
  add_value(command, "--save-plan", arguments.save_plan, "FILE",
            "Write every choice as YAML that can be edited");
  add_value(command, "--plan", words.plan, "FILE", "Follow a saved plan");
  add_value(command, "--save-statistics", arguments.save_statistics, "FILE", "Write what calibration saw");
  add_value(command, "--statistics", words.statistics, "FILE", "Use saved statistics, and do not calibrate");
}

void add_interface(CLI::App& command, OptionWords& words) {
  add_repeated(command, "--input-format", words.input_formats, "[NAME=]FORMAT[:video][:nchw]",
               "The input takes a camera's bytes: rgb, bgr, gray, yuv444, nv12 or nv12-planes");
  add_value(command, "--input-batch", words.input_batch, "N",
            "Run a model of batch 1 on so many samples at once");
  add_repeated(command, "--separate-batch", words.separate_batch, "NAME",
               "Each entry of this input's batch becomes an input; '*' is all");
  add_repeated(command, "--output-node", words.output_nodes, "NAME",
               "The results of these nodes replace the outputs; may be repeated");
  add_repeated(command, "--remove-node-type", words.remove_node_types, "TYPE",
               "Leave Quantize, Dequantize, Transpose, Reshape, Cast or Softmax at the edges to the caller");
}

void add_targets(CLI::App& command, CompileArguments& arguments) {
  add_value(command, "--march", arguments.options.march, "M",
            "Plan within the rules of this BPU, such as bayes-e or nash-m");
  command
      .add_flag("--fast-perf", arguments.options.fast_perf,
                "Calibrate on generated samples; the file is good for timing only")
      ->excludes("--calib");
  add_repeated(command, "--export", arguments.exports.exports, "bin=FILE|qdq=FILE|openexplorer=DIR",
               "Also write files for other toolchains; may be repeated");
  command.add_flag("--split", arguments.exports.split,
                   "Cut a bin or openexplorer export into parts for the BPU and for Intaglio's runtime");
  add_value(command, "--hb-mapper", arguments.exports.hb_mapper, "FILE",
            "The vendor's program, if it is not on the PATH");
  add_value(command, "--optimize-level", arguments.exports.optimize_level, "O0|O1|O2|O3",
            "For the vendor's compiler: O0 builds soonest, and O3 runs fastest");
  CLI::Option* config =
      add_value(command, "--config", arguments.config, "FILE", "Build from an OpenExplorer config");
  for (const char* settled : {"model",
                              "--calib",
                              "--topic",
                              "--input-shape",
                              "--fix-input",
                              "--precision",
                              "--activation-scales",
                              "--symmetric",
                              "--round-products",
                              "--ranges",
                              "--rounding",
                              "--mean",
                              "--std",
                              "--color",
                              "--resize",
                              "--input-format",
                              "--input-batch",
                              "--separate-batch",
                              "--output-node",
                              "--remove-node-type",
                              "--march"})
    config->excludes(settled);
}

}  // namespace

void add_compile(CLI::App& app) {
  auto [command, arguments] =
      add_command(app, compile_command, "compile", "Compile an ONNX model into an .itg file",
                  "yolox.onnx --calib photos --std 1 --color bgr --resize letterbox");
  add_value(command, "model", arguments.model, "MODEL.onnx", "The ONNX model");
  add_value(command, "--calib", arguments.calibration, "DIR",
            "A folder of photographs, .npy or .npz files; a list of paths; a video; or a ROS 2 bag");
  add_value(command, "-o,--output", arguments.output, "OUT.itg",
            "The file to write; by default beside the model");
  add_value(command, "--report", arguments.report, "FILE.html|FILE.json",
            "Also write a report: did it work, and if not, where");
  add_value(command, "--input-shape", arguments.input_shapes, "NAME=1x3x320x320",
            "An input's shape, once for each input; '<=40000x4' lets a length vary")
      ->allow_extra_args(false);
  OptionWords& words = arguments.options;
  add_repeated(command, "--fix-input", words.fixed_inputs, "NAME=VALUE",
               "The value of an input that decides shapes; may be repeated");
  add_quantization(command, words);
  add_control(command, arguments);
  add_value(command, "--mean", words.mean, "M",
            "Subtracted from pixels of 0 to 255; one value, or three with commas");
  add_value(command, "--std", words.deviation, "S",
            "Then they are divided by this; photographs need one of the two, unless the model says");
  add_value(command, "--color", words.color, "rgb|bgr|yuv", "The model's order of channels; by default rgb");
  add_value(command, "--resize", words.resize, "stretch|letterbox|centred-letterbox|crop",
            "How photographs are fitted; by default stretch");
  add_repeated(command, "--feedback", words.feedback, "OUTPUT=INPUT",
               "The output is that input in the next frame; may be repeated");
  add_topics(command, words.topics);
  add_head(command, words.head);
  command.add_flag("--decode", words.head.decode, "Put the head's decoding and NMS inside the file");
  add_value(command, "--min-score", words.head.min_score, "S",
            "With --decode, keep the detections above this score; by default 0.25");
  add_interface(command, words);
  add_targets(command, arguments);
  add_threads(command, words.threads);
}

}  // namespace intaglio::cli
