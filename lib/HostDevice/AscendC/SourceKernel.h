// A kernel in Ascend C that the host's compiler has built.

#ifndef TBE_LIB_HOSTDEVICE_ASCENDC_SOURCEKERNEL_H
#define TBE_LIB_HOSTDEVICE_ASCENDC_SOURCEKERNEL_H

#include "HostDevice/Device.h"
#include "Instructions.h"

namespace tbe::acl {

class SourceKernel {
public:
  /// `facts` is the text of its `.json`.
  static absl::StatusOr<SourceKernel> load(const std::string &library,
                                           std::istream &facts);

  Error launch(Stream *stream, uint32_t cores,
               const std::vector<std::byte *> &arguments) const;

  std::string name;

private:
  std::shared_ptr<void> library;
  const model::Entry *entry = nullptr;
  std::string traceLine;
};

} // namespace tbe::acl

#endif // TBE_LIB_HOSTDEVICE_ASCENDC_SOURCEKERNEL_H
