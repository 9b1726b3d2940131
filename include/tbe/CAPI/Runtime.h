/* Runs a compiled model from C. Link TbeMlir::RuntimeC, or -lTbeRuntimeC, which
   has no LLVM in it. See docs/deployment.md and docs/tensors.md.

   Any thread may call any function. A handle is never 0 and never used twice,
   so one that was destroyed is an error. Handles may be destroyed in any order:
   a tensor or a session keeps its device open. */

#ifndef TBE_CAPI_RUNTIME_H
#define TBE_CAPI_RUNTIME_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-*) */
#include "tbe/Runtime/Model.h"

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One of the next values or, from 100000 on, the aclError of a call that
   failed. A function that fails gives no new handle. */
typedef int32_t TbeStatus;
enum {
  TbeOk = 0,
  TbeErrorInvalid = 1,
  TbeErrorStaleHandle = 2,
  TbeErrorOutOfMemory = 3,
  /* AscendCL failed in a function that has no error code. */
  TbeErrorAcl = 4,
};

/* Why this thread's last failed call failed. Valid until its next failure. */
const char *tbeLastError(void);

typedef uint64_t TbeDevice;
typedef uint64_t TbeSession;
typedef uint64_t TbeGenerator;
typedef uint64_t TbeTensor;

/* Devices */

/* All zeros, or a null pointer to them, are the defaults. */
typedef struct {
  int32_t id;
  /* For aclInit, which reads it only the first time in a process. */
  const char *configPath;
  /* An aclrtContext of the caller's, to work in instead of the default one.
     The device is then neither initialized nor set nor reset. */
  void *context;
} TbeDeviceOptions;

/* Loads CANN's libascendcl.so, or libTbeHostDevice.so, from `aclLibrary`. */
TbeStatus tbeDeviceOpen(const char *aclLibrary, const TbeDeviceOptions *options,
                        TbeDevice *device);

/* Under names of their own, so as not to clash with CANN's headers. */
void tbeLinkedAclInit(void) __asm__("aclInit");
void tbeLinkedAclLaunch(void) __asm__("aclopCompileAndExecute");

/* Uses the AscendCL that the program is linked with. */
static inline TbeStatus tbeDeviceOpenLinked(const TbeDeviceOptions *options,
                                            TbeDevice *device) {
  /* A linker may drop a library of which the program names nothing. */
  void (*volatile keep[2])(void) = {tbeLinkedAclInit, tbeLinkedAclLaunch};
  (void)keep[0];
  (void)keep[1];
  return tbeDeviceOpen(NULL, options, device);
}

TbeStatus tbeDeviceDestroy(TbeDevice device);

/* Calls aclFinalize, as CANN wants before a process ends, if it was this
   library that called aclInit. Every device, tensor and session must be
   destroyed. */
TbeStatus tbeFinalize(void);

/* Tensors */

/* TbeDataTypeFloat32 and so on, with the values of aclDataType. */
enum {
#define TBE_DATA_TYPE(enumerator, number, name, bits, kind)                    \
  TbeDataType##enumerator = (number),
#include "tbe/Layout/DataTypes.def"
};

/* TbeFormatND and so on, with the values of aclFormat. */
enum {
#define TBE_FORMAT(enumerator, number, name) TbeFormat##enumerator = (number),
#include "tbe/Layout/Formats.def"
};

enum { TbePlacementHost, TbePlacementDevice, TbePlacementInline };

enum { TbeMaxRank = 25 };

typedef struct {
  /* May be null. */
  const char *name;
  int32_t dataType;
  int32_t originFormat;
  int32_t storageFormat;
  int32_t placement;
  /* Read only for TbePlacementDevice. No function here fills it in. */
  TbeDevice device;
  size_t rank;
  int64_t shape[TbeMaxRank];
  /* If false, the storage shape follows from the formats. */
  bool hasStorageShape;
  size_t storageRank;
  int64_t storageShape[TbeMaxRank];
} TbeTensorDesc;

/* An ND tensor on the host, without a name. */
TbeTensorDesc tbeDescribe(int32_t dataType, size_t rank, const int64_t *shape);

/* Copies exactly the tensor's bytes from the host, in storage order. Null and 0
   give zeros. */
TbeStatus tbeTensorCreate(const TbeTensorDesc *desc, const void *data,
                          size_t bytes, TbeTensor *tensor);

/* Without `lengths`, each value ends at its NUL. */
TbeStatus tbeTensorCreateStrings(const TbeTensorDesc *desc,
                                 const char *const *values,
                                 const size_t *lengths, size_t count,
                                 TbeTensor *tensor);

/* Uses memory where it lies. `release`, unless it is null, is called with
   `owner` once the memory is no longer needed, which on failure is at once. */
TbeStatus tbeTensorWrap(const TbeTensorDesc *desc, void *data, size_t bytes,
                        void (*release)(void *), void *owner,
                        TbeTensor *tensor);

/* Gives `count` tensors, each of which borrows one address. */
TbeStatus tbeTensorWrapAddresses(const TbeTensorDesc *desc,
                                 void *const *addresses, size_t count,
                                 TbeTensor *tensors);

TbeStatus tbeTensorDestroy(TbeTensor tensor);

/* The pointers that these three give are valid as long as the handle is. The
   data of a tensor on a device is a device address. */
TbeStatus tbeTensorDescribe(TbeTensor tensor, TbeTensorDesc *desc);
TbeStatus tbeTensorData(TbeTensor tensor, void **data, size_t *bytes);
TbeStatus tbeTensorStrings(TbeTensor tensor, const char **values,
                           size_t *lengths, size_t count);

/* One for each dim of the storage shape. */
TbeStatus tbeTensorByteStrides(TbeTensor tensor, int64_t *strides);

/* Copies the stored bytes to host memory of exactly their size. */
TbeStatus tbeTensorRead(TbeTensor tensor, void *target, size_t bytes);

/* These four copy into new memory. They do not wait for any stream. */
TbeStatus tbeTensorClone(TbeTensor tensor, TbeTensor *copy);
TbeStatus tbeTensorUpload(TbeTensor tensor, TbeDevice device, TbeTensor *copy);
TbeStatus tbeTensorDownload(TbeTensor tensor, TbeTensor *copy);
/* Keeps the first `count` entries along an axis of the origin shape. */
TbeStatus tbeTensorTruncate(TbeTensor tensor, int64_t axis, int64_t count,
                            TbeTensor *copy);

/* Between these data types and MindIE's InferDataType. */
TbeStatus tbeDataTypeFromMindIe(int32_t number, int32_t *dataType);
TbeStatus tbeDataTypeToMindIe(int32_t dataType, int32_t *number);

/* Sessions */

typedef struct {
  const char *weightsPath;
  /* Where to look for the binaries of fused groups. May be null. */
  const char *kernelFolder;
  /* An aclrtStream of the caller's, which must outlive the session. If null,
     the session makes its own. */
  void *stream;
  /* Whether to run on a chip that the model was not compiled for. */
  bool anyChip;
} TbeSessionOptions;

/* `model` is the one that model.h declares. Calls on one session take turns. */
TbeStatus tbeSessionCreate(const TbeModel *model, TbeDevice device,
                           const TbeSessionOptions *options,
                           TbeSession *session);
TbeStatus tbeSessionDestroy(TbeSession session);

typedef struct {
  size_t numInputs;
  size_t numOutputs;
  /* The kernel binaries that are not used, and a capture that failed. */
  size_t numFallbacks;
  /* The aclrtStream that the model runs on. */
  void *stream;
} TbeSessionInfo;

typedef struct {
  /* Of a tensor on the host. A dim is -1 if its range leaves a choice. */
  TbeTensorDesc desc;
  /* The range of each stored dim. The most is -1 if there is none. */
  int64_t least[TbeMaxRank];
  int64_t most[TbeMaxRank];
} TbePort;

/* The text that these give is valid as long as the session is. */
TbeStatus tbeSessionDescribe(TbeSession session, TbeSessionInfo *info);
TbeStatus tbeSessionInput(TbeSession session, size_t index, TbePort *port);
TbeStatus tbeSessionOutput(TbeSession session, size_t index, TbePort *port);
TbeStatus tbeSessionFallback(TbeSession session, size_t index,
                             const char **reason);

/* Waits for the outputs, which are new tensors on the host. Each input may be
   on the host or on the device. */
TbeStatus tbeSessionRun(TbeSession session, const TbeTensor *inputs,
                        size_t numInputs, TbeTensor *outputs,
                        size_t numOutputs);

/* New tensors of the shapes that `inputs` lead to, for the next two. */
TbeStatus tbeSessionAllocateOutputs(TbeSession session, const TbeTensor *inputs,
                                    size_t numInputs, int32_t placement,
                                    TbeTensor *outputs, size_t numOutputs);

/* Waits for the outputs, which it writes into the caller's tensors. */
TbeStatus tbeSessionRunInto(TbeSession session, const TbeTensor *inputs,
                            size_t numInputs, const TbeTensor *outputs,
                            size_t numOutputs);

/* Queues a run without waiting for it. All tensors must be on the device, and
   stay alive until the stream has been synchronized. */
TbeStatus tbeSessionEnqueue(TbeSession session, const TbeTensor *inputs,
                            size_t numInputs, const TbeTensor *outputs,
                            size_t numOutputs);
TbeStatus tbeSessionSynchronize(TbeSession session);

/* Captures the launches for these tensors, if the chip can, and runs nothing.
   Later runs on them are one call. */
TbeStatus tbeSessionPrepare(TbeSession session, const TbeTensor *inputs,
                            size_t numInputs, const TbeTensor *outputs,
                            size_t numOutputs);

/* A new session for another entry point, with the same weights and states. */
TbeStatus tbeSessionEntry(TbeSession session, const char *name,
                          TbeSession *entry);
/* Sets all states to zero, as they are at first. */
TbeStatus tbeSessionResetState(TbeSession session);

/* For a decoder that was compiled with --kv-cache. It keeps the session's
   memory alive. One thread at a time may use it. */
TbeStatus tbeGeneratorCreate(TbeSession session, TbeGenerator *generator);
TbeStatus tbeGeneratorDestroy(TbeGenerator generator);

typedef struct {
  int64_t batchSize;
  int64_t vocabularySize;
  /* The places of the cache that are used, and all of them. */
  int64_t length;
  int64_t capacity;
  /* batchSize x vocabularySize scores of the next tokens, until the next call
     of the three below. Null while the cache is empty. */
  const float *logits;
} TbeGeneratorInfo;

TbeStatus tbeGeneratorDescribe(TbeGenerator generator, TbeGeneratorInfo *info);
/* Starts anew from `count` tokens, which are batchSize rows. `mask` is null, or
   has as many entries, with 0 for the padding on the left and else 1. */
TbeStatus tbeGeneratorPrefill(TbeGenerator generator, const int64_t *tokens,
                              const int64_t *mask, size_t count);
/* Appends one token to each sequence. It fails if the cache is full. */
TbeStatus tbeGeneratorStep(TbeGenerator generator, const int64_t *tokens,
                           size_t count);
TbeStatus tbeGeneratorReset(TbeGenerator generator);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-*) */

#endif /* TBE_CAPI_RUNTIME_H */
