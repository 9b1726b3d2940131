#include "tbe/Runtime/Generator.h"

#include "Handles.h"

using namespace tbe;
using namespace tbe::capi;

static HandleTable<std::shared_ptr<Generator>> &generators() {
  static auto &table =
      *new HandleTable<std::shared_ptr<Generator>>("generator");
  return table;
}

static TbeStatus
withGenerator(TbeGenerator handle, std::initializer_list<const void *> needed,
              absl::FunctionRef<absl::Status(Generator &)> work) {
  return guard(needed, [&] {
    TBE_ASSIGN_OR_RETURN(std::shared_ptr<Generator> own, generators().find(handle));
    return work(*own);
  });
}

TbeStatus tbeGeneratorCreate(TbeSession session, TbeGenerator *generator) {
  return guard({generator}, [&] {
    TBE_ASSIGN_OR_RETURN(std::shared_ptr<Session> own, sessions().find(session));
    TBE_ASSIGN_OR_RETURN(Generator created, Generator::create(*own));
    *generator =
        generators().add(std::make_shared<Generator>(std::move(created)));
    return absl::OkStatus();
  });
}

TbeStatus tbeGeneratorDestroy(TbeGenerator generator) {
  return guard({}, [&] { return generators().take(generator).status(); });
}

TbeStatus tbeGeneratorDescribe(TbeGenerator generator, TbeGeneratorInfo *info) {
  return withGenerator(generator, {info}, [&](Generator &own) {
    *info = {own.batchSize(), own.vocabularySize(), own.length(),
             own.capacity(),
             own.logits().empty() ? nullptr : own.logits().data()};
    return absl::OkStatus();
  });
}

TbeStatus tbeGeneratorPrefill(TbeGenerator generator, const int64_t *tokens,
                              const int64_t *mask, size_t count) {
  return withGenerator(generator, {tokens}, [&](Generator &own) {
    return own.prefill({tokens, count}, {mask, mask ? count : 0});
  });
}

TbeStatus tbeGeneratorStep(TbeGenerator generator, const int64_t *tokens,
                           size_t count) {
  return withGenerator(generator, {tokens}, [&](Generator &own) {
    return own.step({tokens, count});
  });
}

TbeStatus tbeGeneratorReset(TbeGenerator generator) {
  return withGenerator(generator, {},
                       [](Generator &own) { return own.reset(); });
}
