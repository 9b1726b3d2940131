// The operators through which an Ascend 310 gives its overflow status.

#ifndef TBE_LIB_HOSTDEVICE_OVERFLOWAPI_H
#define TBE_LIB_HOSTDEVICE_OVERFLOWAPI_H

#include "Device.h"

namespace tbe::acl {

bool isStatusOperator(std::string_view type);

/// Like the calls that they stand for, these leave no line in a trace.
Error launchStatusOperator(std::string_view type, Extent output,
                           Stream *stream);

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_OVERFLOWAPI_H
