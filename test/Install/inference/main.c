/* Runs dense.mlir, and checks its numbers. */

#include "model.h"
#include "tbe/CAPI/Runtime.h"

#include <stdio.h>
#include <stdlib.h>

static void check(TbeStatus status) {
  if (status != TbeOk) {
    fprintf(stderr, "error %d: %s\n", (int)status, tbeLastError());
    exit(1);
  }
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: %s WEIGHTS KERNEL_FOLDER\n", argv[0]);
    return 1;
  }
  TbeDevice device;
  TbeDeviceOptions where = {.id = 0};
  check(tbeDeviceOpenLinked(&where, &device));
  TbeSession session;
  TbeSessionOptions files = {.weightsPath = argv[1], .kernelFolder = argv[2]};
  check(tbeSessionCreate(&tbe_model_dense, device, &files, &session));

  const float x[2][4] = {{1, 2, 3, 4}, {-1, 0, 2, -2}};
  TbePort port;
  TbeTensor input, output;
  check(tbeSessionInput(session, 0, &port));
  check(tbeTensorCreate(&port.desc, x, sizeof x, &input));
  check(tbeSessionRun(session, &input, 1, &output, 1));
  float y[6];
  check(tbeTensorRead(output, y, sizeof y));

  check(tbeTensorDestroy(output));
  check(tbeTensorDestroy(input));
  check(tbeSessionDestroy(session));
  check(tbeDeviceDestroy(device));
  check(tbeFinalize());

  /* These are exact in float16 too. */
  const float expected[6] = {7, 7, 0, 0, 0, 7};
  int wrong = 0;
  for (int i = 0; i < 6; ++i) {
    printf("y[%d] = %g, expected %g\n", i, y[i], expected[i]);
    wrong |= y[i] != expected[i];
  }
  return wrong;
}
