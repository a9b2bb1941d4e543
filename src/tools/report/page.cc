// Histograms and channels are most of the data, so the page gets only the heights that it draws, one
// character each. page/range_card.js unpacks them.
#include <cmath>

#include "tools/report/page_template.h"
#include "tools/report/report_json.h"

namespace intaglio::report {
namespace {

constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr double kTop = kDigits.size() - 1;

char digit(double height) { return kDigits[height > 0 ? static_cast<size_t>(std::min(height, kTop)) : 0]; }

double number(const Json& figure) { return figure.is_number() ? figure.get<double>() : 0; }

std::string pack_histogram(const Json& counts) {
  double most = 1;
  for (const Json& count : counts) most = std::max(most, number(count));
  std::string digits;
  for (const Json& count : counts)
    digits += digit(std::ceil(kTop * std::log1p(number(count)) / std::log1p(most)));
  return digits;
}

/// Packs each column's two ends, scaled from `low` to `high`. If ranges are many, neighbours share a column.
std::string pack_ranges(const Json& ranges, double low, double high) {
  constexpr size_t kMostColumns = 48;
  const size_t columns = std::min(ranges.size(), kMostColumns);
  std::string digits;
  for (size_t column = 0; column < columns; ++column) {
    double least = 0;
    double most = 0;
    for (size_t i = column * ranges.size() / columns; i < (column + 1) * ranges.size() / columns; ++i) {
      least = std::min(least, number(ranges[i][0]));
      most = std::max(most, number(ranges[i][1]));
    }
    digits += digit(std::floor(kTop * (least - low) / (high - low)));
    digits += digit(std::ceil(kTop * (most - low) / (high - low)));
  }
  return digits;
}

Json pack_channels(const Json& tensor) {
  const Json& channels = tensor["channels"];
  if (channels.is_null()) return nullptr;
  const double low = std::min(number(tensor["seen"][0]), number(tensor["covered"][0]));
  const double high = std::max(number(tensor["seen"][1]), number(tensor["covered"][1]));
  return {{"count", channels["seen"].size()},
          {"seen", pack_ranges(channels["seen"], low, high)},
          {"covered", pack_ranges(channels["covered"], low, high)}};
}

/// Escapes every "<", so that no name can end the script element or open a comment in it.
std::string script_text(const Json& data) {
  std::string result;
  for (const char letter : dump(data, -1))
    result += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  return result;
}

}  // namespace

std::string page_for(Json facts) {
  for (Json& tensor : facts["tensors"]) {
    tensor["histogram"] = pack_histogram(tensor["histogram"]);
    tensor["channels"] = pack_channels(tensor);
  }
  constexpr std::string_view kPlace = "{{data}}";
  std::string page(page_template());
  page.replace(page.find(kPlace), kPlace.size(), script_text(facts));
  return page;
}

}  // namespace intaglio::report
