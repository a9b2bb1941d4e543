/* Loads a compiled model and runs it once, on inputs of zeros. */
#include <intaglio/runtime.h>
#include <stdio.h>
#include <stdlib.h>

static void check(intaglio_status status) {
  if (status == INTAGLIO_OK) return;
  fprintf(stderr, "error: %s\n", intaglio_last_error());
  exit(1);
}

static void* allocate(size_t bytes) {
  void* memory = calloc(bytes > 0 ? bytes : 1, 1);
  if (memory != NULL) return memory;
  fprintf(stderr, "error: out of memory\n");
  exit(1);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s MODEL.itg\n", argv[0]);
    return 2;
  }
  intaglio_model* model;
  intaglio_session* session;
  check(intaglio_model_load(argv[1], &model));
  check(intaglio_session_create(model, 0, &session));

  /* The buffers are ours. Make them once, and use them for every run. */
  const size_t input_count = intaglio_model_input_count(model);
  const size_t output_count = intaglio_model_output_count(model);
  intaglio_input* inputs = allocate(input_count * sizeof *inputs);
  intaglio_output* outputs = allocate(output_count * sizeof *outputs);
  intaglio_tensor_info info;
  for (size_t i = 0; i < input_count; ++i) {
    check(intaglio_model_input(model, i, &info));
    inputs[i] = (intaglio_input){.data = allocate(info.bytes), .bytes = info.bytes};
  }
  for (size_t i = 0; i < output_count; ++i) {
    check(intaglio_model_output(model, i, &info));
    outputs[i] = (intaglio_output){.data = allocate(info.bytes), .bytes = info.bytes};
  }

  check(intaglio_session_run(session, inputs, input_count, outputs, output_count));

  for (size_t i = 0; i < output_count; ++i) {
    check(intaglio_model_output(model, i, &info));
    printf("%s: %zu bytes", info.name, info.bytes);
    if (info.dtype == INTAGLIO_FLOAT32 && info.bytes > 0) printf(", from %g", *(const float*)outputs[i].data);
    printf("\n");
  }

  for (size_t i = 0; i < input_count; ++i) free((void*)inputs[i].data);
  for (size_t i = 0; i < output_count; ++i) free(outputs[i].data);
  free(inputs);
  free(outputs);
  intaglio_session_free(session);
  intaglio_model_free(model);
  return 0;
}
