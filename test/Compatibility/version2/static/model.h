/* A model that tbe-compile compiled for Ascend310P3.

   input  "x": float32 1x3x8x8 ND
   output "v8": float32 1x4 ND
   output "v10": float32 1x5x1x1 ND
*/

#ifndef TBE_MODEL_MAIN_H
#define TBE_MODEL_MAIN_H

#include "tbe/Runtime/Model.h"

#ifdef __cplusplus
extern "C" const TbeModel tbe_model_main;
#else
extern const TbeModel tbe_model_main;
#endif

#endif
