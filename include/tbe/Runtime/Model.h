/* What a compiled object file and the runtime agree on. This header is C.

   The tables hold only 64-bit integers, and refer to each other by index, so
   that they need no relocations and look the same on every 64-bit host. */

#ifndef TBE_RUNTIME_MODEL_H
#define TBE_RUNTIME_MODEL_H

/* NOLINTBEGIN(modernize-*, performance-enum-size) */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TbeModelVersion = 1 };

/* Consecutive entries of a table. A span of text is followed by a NUL. */
typedef struct {
  int64_t first;
  int64_t count;
} TbeSpan;

typedef enum {
  /* In device memory; it takes the next address of its launch. */
  TbeTensorInBuffer,
  /* Its value is in the table. */
  TbeTensorConstant,
  /* An optional input that is not given. */
  TbeTensorAbsent,
} TbeTensorKind;

/* What every element of an atomic output is set to before its kernel runs. */
typedef enum { TbePresetNone, TbePresetZero, TbePresetOne } TbePreset;

typedef struct {
  int64_t kind;
  TbeSpan name; /* in text */
  int64_t dataType;
  int64_t originFormat;
  int64_t storageFormat;
  TbeSpan originShape;  /* in integers */
  TbeSpan storageShape; /* in integers */
  int64_t bytes;
  int64_t preset;
  TbeSpan value; /* in text */
} TbeTensorEntry;

typedef enum {
  TbeAttributeBool,
  TbeAttributeInt,
  /* The bits of a float, in one integer. */
  TbeAttributeFloat,
  TbeAttributeString,
  TbeAttributeIntList,
} TbeAttributeKind;

typedef struct {
  int64_t kind;
  TbeSpan name;  /* in text */
  TbeSpan value; /* in text for a string, else in integers */
} TbeAttributeEntry;

typedef struct {
  TbeSpan type;   /* in text: a GE operator, or a fused kernel's name */
  TbeSpan source; /* in text: the nodes it came from */
  TbeSpan inputs;
  TbeSpan outputs;
  TbeSpan attributes;
  /* A fused group's members are the entries that follow it. */
  int64_t numMembers;
} TbeLaunchEntry;

/* The order of the buffers that a model runs on. Its inputs and then its
   outputs come last. */
enum { TbeWeightsBuffer, TbeArenaBuffer, TbeScratchBuffer, TbeFirstUserBuffer };

typedef struct TbeLauncher TbeLauncher;

typedef struct {
  int64_t version;
  TbeSpan socVersion; /* in text */
  TbeSpan inputs;
  TbeSpan outputs;
  int64_t numLaunches;
  int64_t bufferBytes[TbeFirstUserBuffer];
} TbeModelHeader;

typedef struct {
  const TbeModelHeader *header;
  const TbeLaunchEntry *launches;
  const TbeTensorEntry *tensors;
  const TbeAttributeEntry *attributes;
  const int64_t *integers;
  const char *text;
  /* Calls tbeLaunch once for each kernel. */
  void (*run)(TbeLauncher *launcher, void *const *buffers);
} TbeModel;

/* Queues one launch. The addresses are those of its tensors, and then of each
   member's. After a failure, which the launcher keeps, it does nothing. */
void tbeLaunch(TbeLauncher *launcher, int64_t index, void *const *addresses);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif /* TBE_RUNTIME_MODEL_H */
