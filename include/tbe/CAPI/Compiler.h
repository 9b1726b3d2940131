/* The compiler for hosts in C, or with another C++ ABI. Link
   TbeMlir::CompilerC, or -lTbeCompilerC. See docs/embedding.md.

   Any thread may call any function; calls on one graph take turns. Nothing is
   printed. Options are a list that ends in a null pointer, or are null. Each is
   a flag of tbe-compile without its dashes, such as "soc-version=Ascend910B2".
 */

#ifndef TBE_CAPI_COMPILER_H
#define TBE_CAPI_COMPILER_H

/* NOLINTBEGIN(modernize-*, performance-enum-size) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a call gave. It is never null, and the caller destroys it. */
typedef struct TbeAnswer TbeAnswer;

enum {
  TbeSeverityNote,
  TbeSeverityWarning,
  TbeSeverityError,
  TbeSeverityRemark
};

typedef struct {
  int32_t severity;
  /* All of it on one line, as the tools print it. */
  const char *formatted;
  const char *text;
  /* Empty, or zero, if unknown. */
  const char *node;
  const char *file;
  uint32_t line;
  uint32_t column;
} TbeMessage;

/* Null if the call failed, and then a message is an error. What these two give
   is valid as long as the answer is. */
const char *tbeAnswerJson(const TbeAnswer *answer);
/* Null past the last one. */
const TbeMessage *tbeAnswerMessage(const TbeAnswer *answer, size_t index);
void tbeAnswerDestroy(TbeAnswer *answer);

typedef struct TbeGraph TbeGraph;

/* Reads what tbe-compile reads. `inputShapes` is as --input-shape, or null. The
   graph is null after a failure. */
TbeAnswer *tbeGraphLoad(const char *path, const char *inputShapes,
                        TbeGraph **graph);
/* The same for an ONNX model that is to end at `outNodes`, as --out-nodes. */
TbeAnswer *tbeGraphLoadCut(const char *path, const char *inputShapes,
                           const char *outNodes, TbeGraph **graph);
/* As tbeGraphLoad, for a file in memory, whose kind `name` tells. */
TbeAnswer *tbeGraphParse(const void *contents, size_t bytes, const char *name,
                         const char *inputShapes, TbeGraph **graph);
void tbeGraphDestroy(TbeGraph *graph);

/* Each kernel, with the type, formats and shapes of its operands. */
TbeAnswer *tbeGraphInferFormats(TbeGraph *graph, const char *const *options);

/* Whether `nodes`, which end in a null pointer, can be one kernel. */
TbeAnswer *tbeGraphCheckFusion(TbeGraph *graph, const char *const *nodes,
                               const char *const *options);

/* Both answer with report.json. Only the second writes anything. */
TbeAnswer *tbeGraphPlan(TbeGraph *graph, const char *const *options);
TbeAnswer *tbeGraphCompile(TbeGraph *graph, const char *folder,
                           const char *const *options);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif /* TBE_CAPI_COMPILER_H */
