// Takes the steps of a model with control flow, or with dims from data.

#ifndef TBE_LIB_RUNTIME_PROGRAM_H
#define TBE_LIB_RUNTIME_PROGRAM_H

#include "Context.h"
#include "tbe/Runtime/Tensor.h"

#include "absl/functional/function_ref.h"

#include <memory>

namespace tbe::runtime {

/// Device memory of the session's own.
struct Buffer {
  void *address = nullptr;
  int64_t bytes = 0;
};

/// A buffer that the values of a program take turns in.
struct PooledBuffer : Buffer {
  /// How far it is filled. Only a value that ends there can grow in place.
  int64_t used = 0;
  /// A queued copy starts at an aligned address, which leaves these between
  /// rows.
  struct Gap {
    int64_t start, end;
  };
  std::vector<Gap> gaps;
};

class Program {
public:
  /// What a program needs of its session.
  struct Host {
    /// Gives an output its memory.
    using Allocate =
        absl::FunctionRef<absl::StatusOr<Tensor>(DataType, const Shape &)>;

    virtual ~Host() = default;
    virtual absl::StatusOr<void *> reserve(Buffer &buffer, int64_t bytes) = 0;
    virtual absl::Status runSegment(size_t entry,
                                    absl::Span<const Tensor> inputs,
                                    Allocate allocate) = 0;
    /// For the stream. It fails unless what was computed can be trusted.
    virtual absl::Status wait() = 0;
  };

  Program(Context &context, Device device, Host &host,
          std::vector<std::shared_ptr<PooledBuffer>> &pool)
      : context(context), device(std::move(device)), host(host), pool(pool) {}

  /// The results are on the device, ready once the stream is, and valid until
  /// the next run.
  absl::StatusOr<std::vector<Tensor>> run(absl::Span<const Tensor> inputs);

private:
  struct Value {
    DataType dtype = DataType::Int8;
    Shape shape;
    void *address = nullptr;
    int64_t bytes = 0;
    /// Null for the caller's memory, and for no elements.
    std::shared_ptr<PooledBuffer> buffer;
    /// The bytes of the gaps among its rows.
    int64_t slack = 0;

    int64_t span() const { return bytes + slack; }
  };
  using Values = std::vector<Value>;

  /// See TbeStepKind.
  struct Step {
    int64_t kind, source, argument;
    ShapeRef reads, defines, first, second;
  };

  absl::StatusOr<Value> allocate(DataType dtype, Shape shape, int64_t room = 0);
  absl::StatusOr<Tensor> view(const Value &value) const;
  absl::Status copy(const Value &from, const Value &to, int64_t offset);
  absl::Status closeGaps(Value &value);
  void define(ShapeRef numbers, Values defined);
  absl::Status fail(const Step &step, std::string_view message) const;

  absl::StatusOr<Values> runSegment(const Step &step, const Values &inputs);
  absl::StatusOr<Values> readDims(const Step &step, const Value &integers);
  absl::StatusOr<Values> append(const Step &step, Value all, const Value &rows);
  absl::StatusOr<Values> loop(const Step &step, Values carried);
  absl::StatusOr<Values> take(const Step &step, Values read);
  absl::StatusOr<Values> runBlock(ShapeRef words);

  Context &context;
  Device device;
  Host &host;
  std::vector<std::shared_ptr<PooledBuffer>> &pool;
  Values values;
};

} // namespace tbe::runtime

#endif // TBE_LIB_RUNTIME_PROGRAM_H
