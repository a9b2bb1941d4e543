#include <array>
#include <cstdio>

#include "intaglio/runtime.h"
#include "intaglio/runtime.hpp"
#include "support/fail.h"

struct intaglio_model {
  intaglio::Model model;
};

struct intaglio_session {
  intaglio::Session session;
};

namespace intaglio {
namespace {

static_assert(INTAGLIO_UINT64 == static_cast<int>(DType::u64));
static_assert(INTAGLIO_INTERNAL_ERROR == static_cast<int>(ErrorKind::internal) + 1);

/// The buffer has a fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 2048> last_error;

intaglio_status report(intaglio_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <class Work>
intaglio_status guarded(Work work) {
  try {
    work();
    return INTAGLIO_OK;
  } catch (const Error& error) {
    return report(static_cast<intaglio_status>(static_cast<int>(error.kind()) + 1), error.what());
  } catch (const std::bad_alloc&) {
    return report(INTAGLIO_OUT_OF_MEMORY, "out of memory");
  } catch (const std::length_error&) {
    return report(INTAGLIO_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(INTAGLIO_INTERNAL_ERROR, error.what());
  }
}

template <class T>
T* not_null(T* pointer, const char* name) {
  if (pointer == nullptr) fail(ErrorKind::invalid_argument, "the argument `", name, "` is NULL");
  return pointer;
}

template <class T>
std::span<T> array_of(T* items, size_t count, const char* name) {
  return {count == 0 ? items : not_null(items, name), count};
}

void describe(const std::vector<TensorSpec>& specs, size_t index, intaglio_tensor_info* info) {
  if (index >= specs.size())
    fail(ErrorKind::invalid_argument, "index ", index, " is not below the count, ", specs.size());
  const TensorSpec& spec = specs[index];
  *not_null(info, "info") = {spec.name.c_str(),
                             static_cast<intaglio_dtype>(spec.dtype),
                             spec.shape.size(),
                             spec.shape.data(),
                             static_cast<size_t>(byte_size(spec)),
                             spec.bounded_axes.size(),
                             spec.bounded_axes.data(),
                             spec.step,
                             spec.zero_point,
                             spec.annotation.c_str()};
}

}  // namespace
}  // namespace intaglio

using intaglio::array_of;
using intaglio::guarded;
using intaglio::not_null;

const char* intaglio_version(void) { return INTAGLIO_VERSION; }

const char* intaglio_last_error(void) { return intaglio::last_error.data(); }

intaglio_status intaglio_model_load(const char* path, intaglio_model** model) {
  return guarded([&] {
    *not_null(model, "model") = nullptr;
    *model = new intaglio_model{intaglio::Model::load(not_null(path, "path"))};
  });
}

intaglio_status intaglio_model_load_memory(const void* data, size_t bytes, intaglio_model** model) {
  return guarded([&] {
    *not_null(model, "model") = nullptr;
    const std::span file = array_of(static_cast<const std::byte*>(data), bytes, "data");
    *model = new intaglio_model{intaglio::Model::from_bytes({file.begin(), file.end()})};
  });
}

void intaglio_model_free(intaglio_model* model) { delete model; }

size_t intaglio_model_input_count(const intaglio_model* model) {
  return model == nullptr ? 0 : model->model.inputs().size();
}

size_t intaglio_model_output_count(const intaglio_model* model) {
  return model == nullptr ? 0 : model->model.outputs().size();
}

intaglio_status intaglio_model_input(const intaglio_model* model, size_t index, intaglio_tensor_info* info) {
  return guarded([&] { intaglio::describe(not_null(model, "model")->model.inputs(), index, info); });
}

intaglio_status intaglio_model_output(const intaglio_model* model, size_t index, intaglio_tensor_info* info) {
  return guarded([&] { intaglio::describe(not_null(model, "model")->model.outputs(), index, info); });
}

intaglio_status intaglio_session_create(const intaglio_model* model, int threads,
                                        intaglio_session** session) {
  return guarded([&] {
    *not_null(session, "session") = nullptr;
    *session = new intaglio_session{intaglio::Session(not_null(model, "model")->model, threads)};
  });
}

intaglio_status intaglio_session_create_pinned(const intaglio_model* model, const int* cores,
                                               size_t core_count, intaglio_session** session) {
  return guarded([&] {
    *not_null(session, "session") = nullptr;
    *session = new intaglio_session{
        intaglio::Session::pinned(not_null(model, "model")->model, array_of(cores, core_count, "cores"))};
  });
}

void intaglio_session_free(intaglio_session* session) { delete session; }

intaglio_status intaglio_session_run(intaglio_session* session, const intaglio_input* inputs,
                                     size_t input_count, const intaglio_output* outputs,
                                     size_t output_count) {
  return guarded([&] {
    not_null(session, "session")
        ->session.run(array_of(inputs, input_count, "inputs"), array_of(outputs, output_count, "outputs"));
  });
}

intaglio_status intaglio_session_take_frame(intaglio_session* session, size_t index,
                                            const intaglio_frame* frame, intaglio_input* input,
                                            intaglio_frame_mapping* mapping) {
  return guarded([&] {
    const intaglio::TakenFrame taken =
        not_null(session, "session")->session.take_frame(index, *not_null(frame, "frame"));
    *not_null(input, "input") = taken.input;
    if (mapping != nullptr) *mapping = taken.mapping;
  });
}

void intaglio_map_points(const intaglio_frame_mapping* mapping, float* points, size_t count, size_t stride) {
  const auto within = [](float place, int64_t side) {
    return std::min(std::max(place, 0.0F), static_cast<float>(side));
  };
  for (size_t i = 0; i < count; ++i) {
    float* point = points + i * stride;
    point[0] = within((point[0] - mapping->left) * mapping->scale_x, mapping->frame_width);
    point[1] = within((point[1] - mapping->top) * mapping->scale_y, mapping->frame_height);
  }
}

intaglio_status intaglio_session_output_shape(const intaglio_session* session, size_t index,
                                              const int64_t** shape) {
  return guarded(
      [&] { *not_null(shape, "shape") = not_null(session, "session")->session.output_shape(index).data(); });
}
