// Lets a test make any one call fail, and then look for leaks.

#ifndef TBE_LIB_HOSTDEVICE_FAULTS_H
#define TBE_LIB_HOSTDEVICE_FAULTS_H

#include "tbe/Runtime/Acl.h"

namespace tbe::acl {

/// Counts a call, and gives the error that it was told to fail with, if any.
Error injectedFault();

/// A member of each kind of object that the caller has to release.
struct Counted {
  Counted();
  Counted(const Counted &) : Counted() {}
  Counted &operator=(const Counted &) = default;
  ~Counted();
};

} // namespace tbe::acl

#define TBE_FAIL_IF_TOLD()                                                     \
  do {                                                                         \
    if (tbe::acl::Error told = tbe::acl::injectedFault())                      \
      return told;                                                             \
  } while (false)

#endif // TBE_LIB_HOSTDEVICE_FAULTS_H
