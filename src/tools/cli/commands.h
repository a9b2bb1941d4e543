// The commands, apart from how their arguments are parsed. Each throws if it fails.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "api/option_text.h"
#include "tools/report/outputs.h"

namespace intaglio::cli {

struct CompileArguments {
  std::string model;
  std::optional<std::string> config;
  ExportWords exports;
  std::optional<std::string> calibration;
  std::optional<std::string> output;
  std::optional<std::string> save_plan;
  std::optional<std::string> save_statistics;
  std::optional<std::string> report;
  std::vector<std::string> input_shapes;
  OptionWords options;
};
void compile_command(const CompileArguments& arguments);

struct RunArguments {
  std::string model;
  std::vector<std::string> inputs;
  std::optional<std::string> output_folder;
  std::optional<std::string> drawing_folder;
  HeadWords head;
  std::vector<std::string> topics;
  int threads = 0;
};
void run_command(const RunArguments& arguments);

struct EvalArguments {
  std::string model;
  std::string data;
  std::optional<std::string> labels;
  std::optional<std::string> against;
  bool takes_common_classes = false;
  bool json = false;
  HeadWords head;
  std::vector<std::string> topics;
  int threads = 0;
};
void eval_command(const EvalArguments& arguments);

struct BenchArguments {
  std::string model;
  int threads = 0;
  bool steps = false;
  double seconds = 1;
};
void bench_command(const BenchArguments& arguments);

struct InfoArguments {
  std::string model;
  bool json = false;
};
void info_command(const InfoArguments& arguments);

struct VerifyArguments {
  std::string model;
  std::string against;
  std::string data;
  std::optional<double> min_decibels;
  std::optional<std::string> report;
  double min_cosine = -1;
  std::vector<std::string> topics;
  int threads = 0;
};
void verify_command(const VerifyArguments& arguments);

}  // namespace intaglio::cli
