#include "samples/sources/sample_files.h"

#include "encoders.h"
#include "helpers/errors.h"
#include "helpers/temporary_folder.h"
#include "samples/codecs/npy.h"
#include "support/text.h"

namespace intaglio {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Strings = std::vector<std::string>;

Bytes array_of(int32_t value) { return encode_npy(Tensor({1}, std::vector{value})); }

class SampleFilesTest : public testing::Test {
 protected:
  std::string put(const std::string& name, const Bytes& content) {
    save(folder_ / name, content);
    return folder_ / name;
  }
  std::string put(const std::string& name, int32_t value) { return put(name, array_of(value)); }

  Strings open(const Strings& inputs, const std::string& path = "") {
    return describe(*open_sample_folder(folder_ / path, inputs, notes_));
  }
  Strings open_arguments(const Strings& arguments, const Strings& inputs) {
    return describe(*open_sample_arguments(arguments, inputs, notes_));
  }

  /// "name input=value..." for each sample.
  static Strings describe(const SampleSource& source) {
    Strings samples;
    for (size_t i = 0; i < source.size(); ++i) {
      std::string& line = samples.emplace_back(source.name(i));
      for (const auto& [input, raw] : source.read(i)) {
        const auto* array = std::get_if<Tensor>(&raw.content);
        line +=
            text(' ', input, '=',
                 array != nullptr ? array->values<int32_t>()[0] : std::get<Photograph>(raw.content).rgb[0]);
      }
    }
    return samples;
  }

  TemporaryFolder folder_;
  Strings notes_;
};

TEST_F(SampleFilesTest, SortsByBytesAndMakesNamesUnique) {
  put("图 1.NPY", 1);
  put("a.npy", 2);
  put("a.JPG", png_of({.rows = {3, 0, 0}}));
  put("a-2.npy", 4);
  put("B.npz", zip_of({{"arr_0.npy", array_of(5)}}));
  EXPECT_THAT(open({"x"}), ElementsAre("B x=5", "a-2 x=4", "a x=3", "a-3 x=2", "图 1 x=1"));
  EXPECT_THAT(notes_, IsEmpty());
  EXPECT_THAT(open({"x"}, "a.npy"), ElementsAre("a x=2"));
}

TEST_F(SampleFilesTest, SkipsStraysWithOneNote) {
  put("a.npy", 1);
  for (const char* stray : {".DS_Store", "._a.npy", "Thumbs.db", "README", "x/labels.txt"}) put(stray, 0);
  EXPECT_THAT(open({"x"}), ElementsAre("a x=1"));
  EXPECT_THAT(notes_, ElementsAre(AllOf(HasSubstr(".DS_Store"), HasSubstr("and 2 more"))));
}

TEST_F(SampleFilesTest, SaysWhyThereAreNoSamples) {
  EXPECT_THAT([&] { open({"x"}); }, FailsWith("no samples", "empty"));
  EXPECT_THAT([&] { open({"x"}, "absent"); }, FailsWith("absent", "No such file"));
  put(".DS_Store", 0);
  EXPECT_THAT([&] { open({"x"}); }, FailsWith("no samples", ".DS_Store"));
  put("a.HEIC", 0);
  EXPECT_THAT([&] { open({"x"}); }, FailsWith("'.HEIC' files", "Convert"));
}

TEST_F(SampleFilesTest, SearchesNestedFolders) {
  put("stray.npy", 1);
  put("cats/a.npy", 2);
  put("dogs/small/a.npy", 3);
  std::filesystem::create_directory_symlink("..", folder_ / "cats/up");
  EXPECT_THAT(open({"x"}), ElementsAre("stray x=1", "a x=2", "a-2 x=3"));
}

TEST_F(SampleFilesTest, ABrokenLinkIsAnError) {
  put("a.npy", 1);
  std::filesystem::create_symlink("gone", folder_ / "b.npy");
  EXPECT_THAT([&] { open({"x"}); }, FailsWith("b.npy", "No such file"));
}

TEST_F(SampleFilesTest, OneInputMayHaveItsOwnSubfolder) {
  put("images/a.npy", 1);
  EXPECT_THAT(open({"images"}), ElementsAre("a images=1"));
  EXPECT_THAT(notes_, IsEmpty());
}

TEST_F(SampleFilesTest, PairsSubfoldersByStem) {
  // The extensions make the two folders sort differently.
  put("a_b/s.jpg", png_of({.rows = {1, 0, 0}}));
  put("a_b/s.m.npy", 2);
  put("y/s.npy", 3);
  put("y/s.m.npz", zip_of({{"arr_0.npy", array_of(4)}}));
  EXPECT_THAT(open({"a/b", "y"}), ElementsAre("s a/b=1 y=3", "s.m a/b=2 y=4"));
  EXPECT_THAT(notes_, IsEmpty());
}

TEST_F(SampleFilesTest, ReportsFilesThatDoNotPair) {
  put("x/left.npy", 1);
  EXPECT_THAT([&] { open({"x", "y"}); }, FailsWith("'x', 'y'", "/y'", "subfolder for each input"));
  put("y/right.npy", 2);
  EXPECT_THAT(open({"x", "y"}), ElementsAre("left x=1 y=2"));
  put("x/both.npy", 3);
  EXPECT_THAT([&] { open({"x", "y"}); }, FailsWith("holds 2 samples", "holds 1"));
  put("y/both.npy", 4);
  EXPECT_THAT([&] { open({"x", "y"}); }, FailsWith("nothing goes with", "left.npy", "right.npy"));
  put("y/both.png", 5);
  EXPECT_THAT([&] { open({"x", "y"}); }, FailsWith("both.npy", "both.png", "unclear"));
}

TEST_F(SampleFilesTest, AnArchiveHoldsAWholeSample) {
  const std::string archive = put("s.npz", zip_of({{"y.npy", array_of(2)}, {"x.npy", array_of(1)}}));
  put("preview.png", 0);
  EXPECT_THAT(open({"x", "y"}), ElementsAre("s x=1 y=2"));
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("preview.png")));
  EXPECT_THAT(open_arguments({archive, folder_.path()}, {"x", "y"}), ElementsAre("s x=1 y=2", "s-2 x=1 y=2"));
  EXPECT_THAT([&] { open({"x", "y"}, "preview.png"); }, FailsWith("only one input"));
}

TEST_F(SampleFilesTest, EachArgumentIsASampleOfAOneInputModel) {
  const Strings arguments = {put("z.npy", 1), folder_ / "more", "x=" + put("n.npy", 3), put("k=v.npy", 4)};
  put("more/z.npy", 2);
  EXPECT_THAT(open_arguments(arguments, {"x"}), ElementsAre("z x=1", "z-2 x=2", "n x=3", "k=v x=4"));
}

TEST_F(SampleFilesTest, ArgumentsMakeOneSampleOfSeveralInputs) {
  const std::string a = put("a.npy", 1);
  const std::string b = put("k=v.npy", 2);
  const Strings inputs = {"y", "x"};
  EXPECT_THAT(open_arguments({a, b}, inputs), ElementsAre("a x=2 y=1"));
  EXPECT_THAT(open_arguments({"x=" + b, "y=" + a}, inputs), ElementsAre("a x=2 y=1"));

  EXPECT_THAT([&] { open_arguments({}, inputs); }, FailsWith("no sample"));
  EXPECT_THAT([&] { open_arguments({a}, inputs); }, FailsWith("1 file", "'y', 'x'"));
  EXPECT_THAT([&] { open_arguments({"y=" + a}, inputs); }, FailsWith("0 files for input 'x'"));
  EXPECT_THAT([&] { open_arguments({"y=" + a, "y=" + b}, inputs); }, FailsWith("2 files for input 'y'"));
  EXPECT_THAT([&] { open_arguments({"y=" + a, b}, inputs); }, FailsWith("all of them as NAME=FILE"));
  EXPECT_THAT([&] { open_arguments({"z=" + a, b}, inputs); }, FailsWith("'z=", "'y', 'x'"));
  EXPECT_THAT([&] { open_arguments({"y=absent", b}, inputs); }, FailsWith("'absent'", "No such file"));
}

TEST(FileNames, StayInsideTheirFolder) {
  for (const char* ordinary : {"input.1", "输出", "logits:0", "a b"})
    EXPECT_EQ(file_name_for(ordinary), ordinary);
  EXPECT_EQ(file_name_for("../../etc/x"), "_._.._etc_x");
  EXPECT_EQ(file_name_for(".."), "_.");
  EXPECT_EQ(file_name_for(""), "_");
  EXPECT_EQ(file_name_for(std::string("a\n\0", 3)), "a_x0a_x00");
  EXPECT_THAT(distinct_file_names(Strings{"a/b", "a_b", "a\\b"}), ElementsAre("a_b-2", "a_b", "a_b-3"));
}

TEST(FileNames, LongOnesAreCutBetweenCharactersAndStayApart) {
  const std::string prefix = "a" + join(Strings(100, "图"), "");
  const std::string name = file_name_for(prefix + "1");
  EXPECT_LE(name.size(), 120);
  EXPECT_EQ(printable(name), name);
  EXPECT_NE(file_name_for(prefix + "2"), name);
}

}  // namespace
}  // namespace intaglio
