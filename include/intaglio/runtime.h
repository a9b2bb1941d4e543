/* The C API of the Intaglio runtime. examples/c/run.c shows it in use.
 *
 * A model is immutable, and any number of threads may share it. A session runs one model for one caller at a
 * time; make a session for each thread. Once a session exists, a run that succeeds allocates nothing. */
#ifndef INTAGLIO_RUNTIME_H
#define INTAGLIO_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct intaglio_model intaglio_model;
typedef struct intaglio_session intaglio_session;

typedef enum intaglio_status {
  INTAGLIO_OK = 0,
  INTAGLIO_INVALID_ARGUMENT = 1,
  INTAGLIO_IO_ERROR = 2,
  INTAGLIO_INVALID_MODEL = 3,
  INTAGLIO_UNSUPPORTED = 4,
  INTAGLIO_INTERNAL_ERROR = 5,
  INTAGLIO_OUT_OF_MEMORY = 6
} intaglio_status;

typedef enum intaglio_dtype {
  INTAGLIO_FLOAT32 = 0,
  INTAGLIO_INT64 = 1,
  INTAGLIO_INT32 = 2,
  INTAGLIO_INT16 = 3,
  INTAGLIO_UINT16 = 4,
  INTAGLIO_INT8 = 5,
  INTAGLIO_UINT8 = 6,
  INTAGLIO_BOOL = 7,
  INTAGLIO_FLOAT16 = 8,
  INTAGLIO_BFLOAT16 = 9,
  INTAGLIO_FLOAT64 = 10,
  INTAGLIO_UINT32 = 11,
  INTAGLIO_UINT64 = 12
} intaglio_dtype;

/* The pointers stay valid as long as the model. */
typedef struct intaglio_tensor_info {
  const char* name;
  intaglio_dtype dtype;
  size_t rank;
  /* A bounded axis is given by its capacity, and `bytes` is the size at full capacity. */
  const int64_t* shape;
  size_t bytes;
  /* The axes whose length varies from run to run, from 0 to their capacity. */
  size_t bounded_axis_count;
  const int64_t* bounded_axes;
  /* The scale, or 0 unless the tensor is a quantized ONNX float: value = (code - zero_point) * step. */
  float step;
  int32_t zero_point;
  /* The model author's description of the tensor, or "". */
  const char* annotation;
} intaglio_tensor_info;

/* Buffers belong to the caller. Elements are dense, row-major and aligned to their own size. */
typedef struct intaglio_input {
  const void* data;
  size_t bytes;
  /* The true shape, or NULL. Only an input with several bounded axes needs it; with one, `bytes` tells. */
  const int64_t* shape;
} intaglio_input;

typedef struct intaglio_output {
  void* data;
  size_t bytes;
} intaglio_output;

/* Each channel is one byte. Alpha is ignored. YUV is BT.601. */
typedef enum intaglio_pixel_format {
  INTAGLIO_RGB = 0,
  INTAGLIO_BGR = 1,
  INTAGLIO_RGBA = 2,
  INTAGLIO_BGRA = 3,
  INTAGLIO_GRAY = 4,
  INTAGLIO_NV12 = 5,
  INTAGLIO_YUYV = 6
} intaglio_pixel_format;

/* A camera's frame, of any size. The fields after `pixels` may be left zero. */
typedef struct intaglio_frame {
  intaglio_pixel_format format;
  int64_t width;
  int64_t height;
  const void* pixels;
  /* The bytes from one row to the next, or 0 if the rows have no padding. */
  size_t stride;
  /* The UV plane of nv12. By default it follows the last row of Y, and has the same stride. */
  const void* chroma;
  size_t chroma_stride;
  /* For YUV: not zero if Y runs from 16 to 235. */
  int is_video_range;
} intaglio_frame;

/* The point (x, y) of an input is ((x - left) * scale_x, (y - top) * scale_y) in the frame. */
typedef struct intaglio_frame_mapping {
  float left;
  float top;
  float scale_x;
  float scale_y;
  int64_t frame_width;
  int64_t frame_height;
  int64_t input_width;
  int64_t input_height;
} intaglio_frame_mapping;

const char* intaglio_version(void);

/* Why this thread's latest failed call failed. Valid until its next failure. */
const char* intaglio_last_error(void);

/* Both check the whole file. `data` is copied. On failure, *model is NULL. */
intaglio_status intaglio_model_load(const char* path, intaglio_model** model);
intaglio_status intaglio_model_load_memory(const void* data, size_t bytes, intaglio_model** model);
/* Sessions of the model stay usable. NULL is ignored. */
void intaglio_model_free(intaglio_model* model);

/* Both return 0 for NULL. */
size_t intaglio_model_input_count(const intaglio_model* model);
size_t intaglio_model_output_count(const intaglio_model* model);
intaglio_status intaglio_model_input(const intaglio_model* model, size_t index, intaglio_tensor_info* info);
intaglio_status intaglio_model_output(const intaglio_model* model, size_t index, intaglio_tensor_info* info);

/* `threads` counts the caller's own; 0 means one for each big core, up to 8 and within a cgroup's quota. On
 * failure, *session is NULL. */
intaglio_status intaglio_session_create(const intaglio_model* model, int threads, intaglio_session** session);
/* The same, with one thread on each of these cores. The caller moves to the first for the time of a run. */
intaglio_status intaglio_session_create_pinned(const intaglio_model* model, const int* cores,
                                               size_t core_count, intaglio_session** session);
void intaglio_session_free(intaglio_session* session);

/* One buffer for each input and output, in the model's order. An input must have exactly its size, and an
 * output at least its capacity. An output may not overlap another buffer. */
intaglio_status intaglio_session_run(intaglio_session* session, const intaglio_input* inputs,
                                     size_t input_count, const intaglio_output* outputs, size_t output_count);

/* Resizes and converts a frame as the file says, into memory of the session. *input is then what a run takes
 * as input `index`, until that input's next frame. This allocates nothing. `mapping` may be NULL. */
intaglio_status intaglio_session_take_frame(intaglio_session* session, size_t index,
                                            const intaglio_frame* frame, intaglio_input* input,
                                            intaglio_frame_mapping* mapping);

/* Moves `count` points from an input's pixels to the frame's, and clamps them to the frame. Each point starts
 * with x and y, and the next is `stride` floats on: a box is 2 points of 2 floats, and a keypoint has 3. */
void intaglio_map_points(const intaglio_frame_mapping* mapping, float* points, size_t count, size_t stride);

/* The true shape of an output in the session's latest run. Its elements are dense, at the start of its
 * buffer. *shape has the output's rank, and is valid as long as the session. */
intaglio_status intaglio_session_output_shape(const intaglio_session* session, size_t index,
                                              const int64_t** shape);

#ifdef __cplusplus
}
#endif

#endif
