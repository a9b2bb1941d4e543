/* Prints the boxes in each nv12 frame on standard input, in the frame's own pixels.
 *
 *   intaglio compile yolo11n.onnx --calib photos --decode
 *   detect yolo11n.itg 1920 1080 2048 < frames.nv12 */
#include <intaglio/runtime.h>
#include <stdio.h>
#include <stdlib.h>

static void check(intaglio_status status) {
  if (status == INTAGLIO_OK) return;
  fprintf(stderr, "error: %s\n", intaglio_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 5) return fputs("give MODEL.itg WIDTH HEIGHT STRIDE\n", stderr), 2;
  intaglio_model* model = NULL;
  intaglio_session* session = NULL;
  check(intaglio_model_load(argv[1], &model));
  check(intaglio_session_create(model, 0, &session));

  /* With --decode the first outputs are boxes, scores and classes. Keypoints or masks may follow. */
  intaglio_output outputs[4];
  const size_t count = intaglio_model_output_count(model);
  for (size_t i = 0; i < 3 || (i < count && i < 4); ++i) {
    intaglio_tensor_info info;
    check(intaglio_model_output(model, i, &info));
    if (i == 0 && info.bounded_axis_count == 0) return fputs("compile the model with --decode\n", stderr), 1;
    outputs[i] = (intaglio_output){malloc(info.bytes), info.bytes};
  }
  intaglio_frame frame = {.format = INTAGLIO_NV12, .width = strtol(argv[2], NULL, 10)};
  frame.height = strtol(argv[3], NULL, 10);
  frame.stride = strtoul(argv[4], NULL, 10);
  if (frame.stride == 0) frame.stride = (size_t)frame.width;
  const size_t bytes = frame.stride * (size_t)frame.height / 2 * 3;
  void* pixels = malloc(bytes);
  frame.pixels = pixels;

  for (int number = 0; pixels != NULL && fread(pixels, bytes, 1, stdin) == 1; ++number) {
    intaglio_input input;
    intaglio_frame_mapping to;
    const int64_t* shape = NULL;
    check(intaglio_session_take_frame(session, 0, &frame, &input, &to));
    check(intaglio_session_run(session, &input, 1, outputs, count));
    check(intaglio_session_output_shape(session, 0, &shape));
    for (int64_t i = 0; i < shape[0]; ++i) {
      float* box = (float*)outputs[0].data + 4 * i;
      intaglio_map_points(&to, box, 2, 2);
      printf("frame %d: class %d %.3f at %.1f %.1f %.1f %.1f\n", number, (int)((int64_t*)outputs[2].data)[i],
             ((float*)outputs[1].data)[i], box[0], box[1], box[2], box[3]);
    }
  }
  free(pixels);
  for (size_t i = 0; i < count && i < 4; ++i) free(outputs[i].data);
  intaglio_session_free(session);
  intaglio_model_free(model);
  return 0;
}
