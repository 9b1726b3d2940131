// Calls an AscendCL function, and returns its error if it has one.

#ifndef TBE_LIB_RUNTIME_ACLCALL_H
#define TBE_LIB_RUNTIME_ACLCALL_H

#include "tbe/Runtime/Acl.h"

#define TBE_ACL_CALL(library, function, ...)                                   \
  TBE_RETURN_IF_ERROR(                                                         \
      (library).check((library).function(__VA_ARGS__), #function))

#endif // TBE_LIB_RUNTIME_ACLCALL_H
