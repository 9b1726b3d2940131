// What the host device offers beside AscendCL. Like AscendCL's functions, the
// first five return an ACL error and leave a message for aclGetRecentErrMsg.

#ifndef TBE_HOSTDEVICE_HOSTDEVICE_H
#define TBE_HOSTDEVICE_HOSTDEVICE_H

// NOLINTBEGIN(modernize-*): this header is C.
#include <stdint.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/// Writes a line of JSON to `path` for each kernel that runs from now on. Null
/// ends the trace.
int tbeHostDeviceTrace(const char *path);

/// Stands in for CANN's op compiler: builds the `.o` and `.json` of the fused
/// group that the op-compiler JSON at `requestPath` describes, in `folder`.
int tbeHostDeviceBuildKernel(const char *requestPath, const char *folder);

/// Writes such an `.o` and `.json` in `folder` for the kernel in Ascend C whose
/// `.json` is at `factsPath`, and which the host's compiler has built into
/// `library`.
int tbeHostDeviceAdoptKernel(const char *library, const char *factsPath,
                             const char *folder);

/// Stands in for a generated kernel that nobody has built. The kernels that are
/// queued after a call without `name`, up to one with it, are traced as one.
int tbeHostDeviceJoinKernels(void *stream, const char *name);

/// Has what is queued on `stream` from now on behave as on a chip of `family`,
/// such as "ascend310p". A session does this for its model. With null, as at
/// first, it follows IEEE 754 and refuses nothing that is particular to a chip.
int tbeHostDeviceSetChip(void *stream, const char *family);

/// Makes the `count`th AscendCL call from now on fail with `error`, or return
/// null. Zero cancels that. Only calls that can fail count, and one that
/// releases something still does so. Gives how many calls the last request had
/// yet to wait for, which is zero once it has struck.
int64_t tbeHostDeviceFailCall(int64_t count, int error);

/// How many allocations, streams, descriptors, arguments, executors, captures,
/// binaries and uses of the device have not been released.
int64_t tbeHostDeviceLiveObjects(void);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
// NOLINTEND(modernize-*)

#endif // TBE_HOSTDEVICE_HOSTDEVICE_H
