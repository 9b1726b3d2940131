// What the host device offers beside AscendCL. Like AscendCL's functions, these
// return an ACL error and leave a message for aclGetRecentErrMsg.

#ifndef TBE_HOSTDEVICE_HOSTDEVICE_H
#define TBE_HOSTDEVICE_HOSTDEVICE_H

#pragma GCC visibility push(default)
extern "C" {

/// Writes a line of JSON to `path` for each kernel that runs from now on. Null
/// ends the trace.
int tbeHostDeviceTrace(const char *path);

/// Stands in for CANN's op compiler: builds the `.o` and `.json` of the fused
/// group that the op-compiler JSON at `requestPath` describes, in `folder`.
int tbeHostDeviceBuildKernel(const char *requestPath, const char *folder);
}
#pragma GCC visibility pop

#endif // TBE_HOSTDEVICE_HOSTDEVICE_H
