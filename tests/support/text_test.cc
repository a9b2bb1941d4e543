#include "support/text.h"

#include <gtest/gtest.h>

namespace intaglio {
namespace {

TEST(Text, ConcatenatesWhatMessagesHold) {
  EXPECT_EQ(text("a ", DType::f32, ' ', Shape{1, -1, 3}, " of ", 2, " at ", 0.1F),
            "a float32 1x?x3 of 2 at 0.1");
  EXPECT_EQ(text(Shape{}), "scalar");
}

TEST(Text, QuotesNamesSoThatTheyCannotSteerATerminal) {
  EXPECT_EQ(quote("图像 1"), "'图像 1'");
  EXPECT_EQ(quote("a\x1b[2J\n"), "'a\\x1b[2J\\x0a'");
  EXPECT_EQ(quote("\xff\xe4\xb8"), "'\\xff\\xe4\\xb8'");
  EXPECT_EQ(quote("\xed\xa0\x80"), "'\\xed\\xa0\\x80'");
}

}  // namespace
}  // namespace intaglio
