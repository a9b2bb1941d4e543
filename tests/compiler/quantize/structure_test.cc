// Where values are rounded, and which channels share a scale.
#include <gmock/gmock.h>

#include "helpers/graphs.h"

namespace intaglio::quantize {
namespace {

using testing::ElementsAre;

/// The structure of a graph in which %a and %b have three and two channels, and a convolution reads %y.
class Sharing {
 public:
  Sharing(std::string_view body, std::string_view last_weights)
      : graph_(graph_of(text(R"(%x = input "x" float32[1,2,2,1]
                                %a = conv(%x) [3,1,1,1]
                                %b = conv(%x) [2,1,1,1]
                             )",
                             body, "\n%out = conv(%y) ", last_weights, "\noutput %out"))) {
    graph_.prune();
    structure_ = plan_structure(graph_);
  }

  /// For each value, one letter for each entry of its scale axis. The same letter is the same scale.
  [[nodiscard]] std::string scales(std::initializer_list<std::string_view> names) const {
    std::map<int, char> letters;
    return join(names, " ", [&](std::string_view name) {
      const auto node = std::ranges::find_if(graph_.nodes(), [&](const Node* candidate) {
        return !candidate->sources.empty() && candidate->sources[0] == name;
      });
      std::string word;
      for (const int scale : structure_.coded.at((*node)->id).scales) {
        word += letters.try_emplace(scale, 'A' + letters.size()).first->second;
      }
      return word;
    });
  }

  [[nodiscard]] std::vector<std::string> rounded() const {
    std::vector<std::string> names;
    names.reserve(structure_.rounded.size());
    for (const size_t id : structure_.rounded) names.push_back(graph_.nodes()[id]->sources.at(0));
    return names;
  }

 private:
  Graph graph_;
  Structure structure_;
};

TEST(Structure, RoundsAfterTheActivationAndNotAtTheOutput) {
  EXPECT_THAT(Sharing("%y = relu(%a)", "[1,3]").rounded(), ElementsAre("x", "y"));
}

TEST(Structure, AConcatOfChannelsKeepsEveryScale) {
  const Sharing sharing("%y = concat(%a, %b, %a) {axis=3}", "[1,8]");
  EXPECT_EQ(sharing.scales({"a", "b", "y"}), "ABC DE ABCDEABC");
  EXPECT_THAT(sharing.rounded(), ElementsAre("x", "a", "b"));
}

TEST(Structure, AConcatOfPixelsJoinsScalesChannelByChannel) {
  const Sharing sharing(R"(%c = conv(%x) [3,1,1,1]
                           %y = concat(%a, %c) {axis=1})",
                        "[1,3]");
  EXPECT_EQ(sharing.scales({"a", "c", "y"}), "ABC ABC ABC");
}

TEST(Structure, ScalesFollowTheirChannelsThroughAShuffleASliceAndAMaxPool) {
  const Sharing sharing(R"(%picks = constant int64[3] [-1,0,1]
                           %shuffled = gather(%a, %picks) {axis=3}
                           %sliced = slice(%shuffled) {axis=3, start=0, count=2, step=2}
                           %y = pool(%sliced) {kernel=[2,2], reduction=3})",
                        "[1,2]");
  EXPECT_EQ(sharing.scales({"a", "shuffled", "sliced", "y"}), "ABC CAB CB CB");
  EXPECT_THAT(sharing.rounded(), ElementsAre("x", "a"));
}

TEST(Structure, IndicesKnownOnlyInARunMakeTheScalesUniform) {
  const Sharing sharing(R"(%picks = input "picks" int64[2]
                           %y = gather(%a, %picks) {axis=3})",
                        "[1,2]");
  EXPECT_EQ(sharing.scales({"a", "y"}), "AAA A");
}

TEST(Structure, AReshapeJoinsOnlyTheChannelsThatMeet) {
  EXPECT_EQ(Sharing("%y = reshape(%a) {shape=[4,3]}", "[1,3]").scales({"a", "y"}), "ABC ABC");
  EXPECT_EQ(Sharing("%y = reshape(%a) {shape=[2,6]}", "[1,6]").scales({"a", "y"}), "ABC ABCABC");
  EXPECT_EQ(Sharing("%y = reshape(%a) {shape=[3,4]}", "[1,4]").scales({"a", "y"}), "AAA AAAA");
  const Sharing halves(R"(%c = conv(%x) [4,1,1,1]
                          %y = reshape(%c) {shape=[8,2]})",
                       "[1,2]");
  EXPECT_EQ(halves.scales({"c", "y"}), "ABAB AB");
}

TEST(Structure, ScalesAreUniformAlongAnAxisThatAConvolutionCannotFold) {
  EXPECT_EQ(Sharing("%y = transpose(%a) {order=[0,3,1,2]}", "[1,2]").scales({"a"}), "AAA");
}

}  // namespace
}  // namespace intaglio::quantize
