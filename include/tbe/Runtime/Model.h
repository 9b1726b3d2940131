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

enum { TbeModelVersion = 4 };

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
  /* Integers that follow from dims, at the next address in host memory. */
  TbeTensorOnHost,
  /* A weight at the next address. CANN gets it as a constant, and so converts
     it once, and not at each launch. */
  TbeTensorWeightAsConstant,
} TbeTensorKind;

/* What every element of an atomic output is set to before its kernel runs. */
typedef enum { TbePresetNone, TbePresetZero, TbePresetOne } TbePreset;

typedef struct {
  int64_t kind;
  TbeSpan name; /* in text */
  int64_t dataType;
  int64_t originFormat;
  int64_t storageFormat;
  /* In integers. A dim of -1 takes the next of the dims given at run time. */
  TbeSpan originShape;
  TbeSpan storageShape;
  /* The least and the most of each origin dim, or -1 for no most. Empty, and
     `bytes` is set, if the shape is static. */
  TbeSpan range;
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
  TbeAttributeBoolList,
  TbeAttributeFloatList,
  /* Where each string starts in the text. */
  TbeAttributeStringList,
  /* The length of each list, and then its entries. */
  TbeAttributeIntListList,
  TbeAttributeDataType,
} TbeAttributeKind;

typedef struct {
  int64_t kind;
  TbeSpan name;  /* in text */
  TbeSpan value; /* in text for a string, else in integers */
} TbeAttributeEntry;

/* The bits of the attribute that says how an aclnn call sees a tensor. */
enum { TbeViewTransposed = 1, TbeViewAsInt4 = 2, TbeViewAsInt8 = 4 };

typedef struct {
  TbeSpan type;   /* in text: an operator, or a fused kernel's name */
  TbeSpan source; /* in text: the nodes it came from */
  TbeSpan inputs;
  TbeSpan outputs;
  TbeSpan attributes;
  /* A fused group's members are the entries that follow it. */
  int64_t numMembers;
} TbeLaunchEntry;

/* The order of the buffers that a model runs on. Its inputs, its outputs
   and its states come last. */
enum { TbeWeightsBuffer, TbeArenaBuffer, TbeScratchBuffer, TbeFirstUserBuffer };

/* How a run learns that float16 has overflowed, and fails. */
typedef enum {
  TbeOverflowUnchecked,
  TbeOverflowByCall,
  TbeOverflowByOperator,
  /* By the call, on a stream that was made to saturate. */
  TbeOverflowOnRequest,
} TbeOverflowCheck;

/* A step of a program is these integers: its kind, where its source starts in
   the text, an argument, and four lists, each after its length. They are the
   numbers of the values that it reads, of those that it defines, and the steps
   of two blocks. The model's inputs are the first values. */
typedef enum {
  /* The argument is the place of a segment among the entry points. */
  TbeStepRun,
  /* The argument is the most that a dim may be. */
  TbeStepReadDims,
  TbeStepAppend,
  TbeStepIf,
  /* It defines the number of the step, and then the carried values. The
     argument is its limit. */
  TbeStepLoop,
  /* Ends a block, or the program, and gives what it reads. */
  TbeStepNext,
} TbeStepKind;

typedef struct TbeLauncher TbeLauncher;

typedef struct {
  /* Stays first in every version, as `header` does in TbeModel. */
  int64_t version;
  TbeSpan socVersion; /* in text */
  TbeSpan inputs;
  TbeSpan outputs;
  int64_t numLaunches;
  int64_t bufferBytes[TbeFirstUserBuffer];
  /* XXH3 of the weights file, or 0 if none was written with the model. */
  uint64_t weightsDigest;
  /* A header of version 1 ends here. */
  TbeSpan chipFamily; /* in text, as CANN names its operator store */
  int64_t overflowCheck;
  /* In integers, three for each check: the number of a float32 input, the bits
     of a float, and where a node's name starts in the text. A run fails if all
     of that input is smaller in size, but not zero. */
  TbeSpan underflowChecks;
  /* A header of version 2 ends here. */
  /* In integers: where each launch's back end is named in the text. */
  TbeSpan backends;
  /* The tensors that a session keeps, for all entry points, by name. */
  TbeSpan states;
  TbeSpan entryName; /* in text */
  /* Whether a run takes the entry point that fits its inputs. */
  int64_t isGear;
  /* Whether the chip can capture these launches, and replay them. */
  int64_t isCapturable;
  /* How many tokens the states of a decoder hold, or 0. */
  int64_t cacheLength;
  /* A header of version 3 ends here. */
  /* In integers. Unless it is empty, this entry point launches nothing itself,
     but takes these steps, which run the others. */
  TbeSpan program;
} TbeModelHeader;

typedef struct TbeModel {
  const TbeModelHeader *header;
  const TbeLaunchEntry *launches;
  const TbeTensorEntry *tensors;
  const TbeAttributeEntry *attributes;
  const int64_t *integers;
  const char *text;
  /* Takes the dims that the inputs leave open, and calls tbeRequire on them.
     Gives the bytes that the arena needs beyond `bufferBytes`, and then the
     dims that the outputs leave open. */
  void (*measure)(TbeLauncher *launcher, const int64_t *dims, int64_t *results);
  /* Calls tbeLaunch once for each kernel. */
  void (*run)(TbeLauncher *launcher, const int64_t *dims, void *const *buffers);
  /* From version 3 on: the next entry point over the same weights, or null. */
  const struct TbeModel *next;
} TbeModel;

/* Queues one launch. The addresses and dims are those of its tensors, and then
   of each member's. After a failure, which the launcher keeps, it does nothing.
 */
void tbeLaunch(TbeLauncher *launcher, int64_t index, void *const *addresses,
               const int64_t *dims);

/* Fails the run unless `holds`. The source and the message start at these
   places in the text, and each '?' of the message stands for one of `dims`. */
void tbeRequire(TbeLauncher *launcher, int64_t holds, int64_t source,
                int64_t message, const int64_t *dims);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif /* TBE_RUNTIME_MODEL_H */
