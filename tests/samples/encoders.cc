#include "encoders.h"

#include <jpeglib.h>
#include <png.h>
#include <zip.h>

#include <cstdio>  // jpeglib.h needs FILE
#include <cstdlib>
#include <fstream>

#include "helpers/temporary_folder.h"
#include "support/file.h"

namespace intaglio {

Bytes bytes_of(std::string_view characters) {
  const auto bytes = std::as_bytes(std::span(characters));
  return {bytes.begin(), bytes.end()};
}

void save(const std::filesystem::path& path, const Bytes& content) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(content.data()), std::ssize(content));
}

Bytes zip_of(const std::vector<std::pair<std::string, Bytes>>& members, bool deflate) {
  const TemporaryFolder folder;
  zip_t* archive = zip_open((folder / "zip").c_str(), ZIP_CREATE, nullptr);
  for (const auto& [name, content] : members) {
    zip_source_t* source = zip_source_buffer(archive, content.data(), content.size(), 0);
    const zip_int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8);
    zip_set_file_compression(archive, index, deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 0);
  }
  zip_close(archive);
  return read_file(folder / "zip");
}

std::string exif_of(int orientation, bool big_endian) {
  std::string tiff = big_endian ? "MM" : "II";
  const auto put = [&](int value, int size) {
    for (int i = 0; i < size; ++i) tiff += static_cast<char>(value >> (8 * (big_endian ? size - 1 - i : i)));
  };
  put(42, 2);
  put(8, 4);       // where the directory starts
  put(1, 2);       // one entry
  put(0x0112, 2);  // Orientation
  put(3, 2);       // of type SHORT
  put(1, 4);       // with one value
  put(orientation, 2);
  put(0, 2);
  put(0, 4);  // no further directory
  return tiff;
}

Bytes jpeg_of(JpegRecipe recipe) {
  jpeg_compress_struct state{};
  jpeg_error_mgr errors{};
  state.err = jpeg_std_error(&errors);
  jpeg_create_compress(&state);
  uint8_t* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&state, &buffer, &size);

  const int channels = static_cast<int>(recipe.values.size()) / (recipe.width * recipe.height);
  state.image_width = recipe.width;
  state.image_height = recipe.height;
  state.input_components = channels;
  state.in_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_RGB : JCS_CMYK;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, 100, TRUE);
  if (recipe.ycck) jpeg_set_colorspace(&state, JCS_YCCK);
  if (recipe.progressive) jpeg_simple_progression(&state);

  jpeg_start_compress(&state, TRUE);
  for (const std::string& segment : recipe.app1_segments) {
    jpeg_write_marker(&state, JPEG_APP0 + 1, reinterpret_cast<const uint8_t*>(segment.data()),
                      segment.size());
  }
  for (int y = 0; y < recipe.height; ++y) {
    uint8_t* row = &recipe.values[y * recipe.width * channels];
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  Bytes file = bytes_of({reinterpret_cast<const char*>(buffer), size});
  std::free(buffer);
  return file;
}

Bytes png_of(const PngRecipe& recipe) {
  std::string file;
  png_structp state = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(state);
  const auto append = [](png_structp writer, png_bytep data, size_t size) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(data, data + size);
  };
  const auto write_exif = [&] {
    png_write_chunk(state, reinterpret_cast<png_const_bytep>("eXIf"),
                    reinterpret_cast<png_const_bytep>(recipe.exif.data()), recipe.exif.size());
  };
  png_set_write_fn(state, &file, append, [](png_structp) {});
  png_set_IHDR(state, info, recipe.width, recipe.height, recipe.depth, recipe.color_type,
               recipe.interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, 0, 0);
  if (!recipe.palette.empty()) {
    png_set_PLTE(state, info, reinterpret_cast<png_const_colorp>(recipe.palette.data()),
                 std::ssize(recipe.palette) / 3);
    png_set_tRNS(state, info, recipe.palette_alpha.data(), std::ssize(recipe.palette_alpha), nullptr);
  }

  png_write_info(state, info);
  if (!recipe.exif.empty() && !recipe.exif_last) write_exif();
  for (int passes = png_set_interlace_handling(state); passes > 0; --passes) {
    for (int y = 0; y < recipe.height; ++y)
      png_write_row(state, &recipe.rows[y * recipe.rows.size() / recipe.height]);
  }
  if (recipe.exif_last) write_exif();
  png_write_end(state, nullptr);
  png_destroy_write_struct(&state, &info);
  return bytes_of(file);
}

}  // namespace intaglio
