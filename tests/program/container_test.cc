#include "program/container.h"

#include <cstring>

#include "helpers/errors.h"
#include "program/small_program.h"

namespace intaglio {
namespace {

using Bytes = std::vector<std::byte>;

constexpr size_t kVersionOffset = 16;

Bytes small_constants() {
  Bytes constants(kSmallConstantBytes);
  for (size_t i = 0; i < constants.size(); ++i) constants[i] = static_cast<std::byte>(i + 1);
  return constants;
}

Bytes small_file() { return write_container(small_program(), small_constants()); }

auto fields_of(const Step& step) {
  return std::tie(step.kind, step.inputs, step.output, step.epilogue.operands, step.op, step.precision,
                  step.sources, step.multiply_adds);
}

auto fields_of(const Term& term) {
  return std::tie(term.kind, term.function, term.arguments, term.parameters.first, term.parameters.second);
}

TEST(Container, ReadsWhatWasWritten) {
  const Program written = small_program();
  const Bytes file = small_file();
  const auto [version, read, constants] = read_container(file);
  EXPECT_EQ(version, 1);
  EXPECT_TRUE(std::ranges::equal(constants, small_constants()));
  EXPECT_EQ((constants.data() - file.data()) % 64, 0);
  EXPECT_TRUE(read.inputs == written.inputs && read.outputs == written.outputs);
  EXPECT_TRUE(read.preprocessing == written.preprocessing);
  EXPECT_EQ(read.arena_bytes, written.arena_bytes);
  const auto same = [](const auto& a, const auto& b) { return fields_of(a) == fields_of(b); };
  ASSERT_TRUE(std::ranges::equal(read.steps, written.steps, same));
  EXPECT_TRUE(std::ranges::equal(read.steps[1].epilogue.terms, written.steps[1].epilogue.terms, same));
  EXPECT_TRUE(write_container(read, constants) == file);
}

TEST(Container, NoticesAChangeToAnyByte) {
  const Bytes whole = small_file();
  for (size_t offset = 0; offset < whole.size(); ++offset) {
    for (const int bits : {0x01, 0x80, 0xff}) {
      Bytes file = whole;
      file[offset] ^= static_cast<std::byte>(bits);
      ASSERT_THAT([&] { read_container(file); }, FailsWith("damaged")) << "byte " << offset;
    }
  }
}

TEST(Container, NoticesTruncationAtAnyLength) {
  const Bytes whole = small_file();
  EXPECT_THAT([] { read_container({}); }, FailsWith("empty"));
  for (auto end = whole.begin() + 1; end != whole.end(); ++end) {
    const Bytes file(whole.begin(), end);
    ASSERT_THAT([&] { read_container(file); }, FailsWith("truncated", "Copy the file again")) << file.size();
  }
}

TEST(Container, NoticesAppendedBytesEvenUnderAMatchingChecksum) {
  Bytes file = small_file();
  file.emplace_back();
  EXPECT_THAT([&] { read_container(file); }, FailsWith("damaged"));
  seal_container(file);
  EXPECT_THAT([&] { read_container(file); }, FailsWith("damaged"));
}

TEST(Container, TellsANewerFileFromADamagedOne) {
  Bytes file = small_file();
  const uint32_t newer = kFormatVersion + 1;
  std::memcpy(&file[kVersionOffset], &newer, sizeof newer);
  seal_container(file);
  EXPECT_THAT([&] { read_container(file); },
              FailsWith("version " + std::to_string(newer), "newer", "Upgrade"));
  EXPECT_THAT([&] { read_container(file); },
              testing::Throws<Error>(testing::Property(&Error::kind, ErrorKind::unsupported)));
}

TEST(Container, SaysHowToMakeAModelFromAnotherKindOfFile) {
  EXPECT_THAT([] { read_container(Bytes(200, std::byte{8})); },
              FailsWith("not an Intaglio model", "intaglio compile"));
}

TEST(Container, VerifiesTheProgram) {
  const Bytes file = write_container(small_program(), Bytes(kSmallConstantBytes - 1));
  EXPECT_THAT([&] { read_container(file); }, FailsWith("damaged", "step 1", "outside its memory"));
}

}  // namespace
}  // namespace intaglio
