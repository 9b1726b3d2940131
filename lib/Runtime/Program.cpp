#include "Program.h"

#include "tbe/Layout/Cast.h"

#include "absl/strings/str_cat.h"

#include <algorithm>
#include <utility>

using namespace tbe;
using namespace tbe::runtime;

/// What a count or a condition says.
static int64_t lastDim(const Shape &shape) {
  return shape.empty() ? 1 : shape.back();
}

absl::Status Program::fail(const Step &step, std::string_view message) const {
  return invalid("at '", context.model.text + step.source, "': ", message);
}

absl::StatusOr<Program::Value> Program::allocate(DataType dtype, Shape shape,
                                                 int64_t room) {
  TBE_ASSIGN_OR_RETURN(int64_t bytes, byteSize(shape, dtype));
  Value value{dtype, std::move(shape), nullptr, bytes};
  if (bytes == 0)
    return value;
  room = std::max(room, bytes);
  // The stream orders the next write to a buffer after its last read. Of the
  // free ones, this takes the smallest that fits, or else grows the largest.
  auto best = std::ranges::min_element(pool, {}, [&](const auto &buffer) {
    return std::tuple(buffer.use_count() != 1, buffer->bytes < room,
                      std::abs(buffer->bytes - room));
  });
  value.buffer = best != pool.end() && best->use_count() == 1
                     ? *best
                     : pool.emplace_back(std::make_shared<PooledBuffer>());
  value.buffer->used = bytes;
  value.buffer->gaps.clear();
  TBE_ASSIGN_OR_RETURN(value.address, host.reserve(*value.buffer, room));
  return value;
}

absl::StatusOr<Tensor> Program::view(const Value &value) const {
  TensorBuilder builder;
  builder.dtype(value.dtype).shape(value.shape);
  return value.bytes == 0
             ? builder.uninitialized()
             : builder.onDevice(device).borrow(value.address, value.bytes);
}

absl::Status Program::copy(const Value &from, const Value &to, int64_t offset) {
  if (from.bytes != 0)
    TBE_ACL_CALL(context.acl, aclrtMemcpyAsync,
                 static_cast<char *>(to.address) + offset, from.span(),
                 from.address, from.span(), acl::kDeviceToDevice,
                 context.stream);
  return absl::OkStatus();
}

/// By way of the host, which waits once for all the steps of a loop.
absl::Status Program::closeGaps(Value &value) {
  if (value.slack == 0)
    return absl::OkStatus();
  std::vector<std::byte> spread(value.span()), dense;
  TBE_ACL_CALL(context.acl, aclrtSynchronizeStream, context.stream);
  TBE_ACL_CALL(context.acl, aclrtMemcpy, spread.data(), spread.size(),
               value.address, spread.size(), acl::kDeviceToHost);
  int64_t next = 0;
  for (auto [start, end] : value.buffer->gaps)
    if (start < value.span())
      dense.insert(dense.end(), spread.begin() + std::exchange(next, end),
                   spread.begin() + start);
  dense.insert(dense.end(), spread.begin() + next, spread.end());
  TBE_ASSIGN_OR_RETURN(value, allocate(value.dtype, value.shape));
  TBE_ACL_CALL(context.acl, aclrtMemcpy, value.address, value.bytes,
               dense.data(), dense.size(), acl::kHostToDevice);
  return absl::OkStatus();
}

void Program::define(ShapeRef numbers, Values defined) {
  for (size_t i = 0; i < numbers.size(); ++i) {
    values.resize(std::max<size_t>(values.size(), numbers[i] + 1));
    values[numbers[i]] = std::move(defined[i]);
  }
}

absl::StatusOr<Program::Values> Program::runSegment(const Step &step,
                                                    const Values &inputs) {
  std::vector<Tensor> views;
  for (const Value &input : inputs) {
    TBE_ASSIGN_OR_RETURN(Tensor tensor, view(input));
    views.push_back(std::move(tensor));
  }
  Values outputs;
  TBE_RETURN_IF_ERROR(host.runSegment(
      step.argument, views,
      [&](DataType dtype, const Shape &shape) -> absl::StatusOr<Tensor> {
        TBE_ASSIGN_OR_RETURN(outputs.emplace_back(), allocate(dtype, shape));
        return view(outputs.back());
      }));
  return outputs;
}

absl::StatusOr<Program::Values> Program::readDims(const Step &step,
                                                  const Value &integers) {
  std::vector<std::byte> bytes(integers.bytes);
  TBE_RETURN_IF_ERROR(host.wait());
  if (!bytes.empty())
    TBE_ACL_CALL(context.acl, aclrtMemcpy, bytes.data(), bytes.size(),
                 integers.address, bytes.size(), acl::kDeviceToHost);
  Shape shape(1 + numElements(integers.shape));
  castElements(integers.dtype, bytes.data(), DataType::Int64, shape.data() + 1,
               std::ssize(shape) - 1);
  for (int64_t dim : shape)
    if (dim < 0 || dim > step.argument)
      return fail(step,
                  absl::StrCat("the data gives a size of ", dim,
                               ", which is not from 0 to ", step.argument));
  return Values{{.shape = std::move(shape)}};
}

absl::StatusOr<Program::Values> Program::append(const Step &step, Value all,
                                                const Value &rows) {
  if (all.shape.empty() || all.shape.size() != rows.shape.size() ||
      all.dtype != rows.dtype ||
      (all.shape[0] != 0 && !std::equal(all.shape.begin() + 1, all.shape.end(),
                                        rows.shape.begin() + 1)))
    return fail(step, absl::StrCat("cannot add ", stringifyShape(rows.shape),
                                   " to the ", stringifyShape(all.shape),
                                   " of the steps before"));
  Value joined = all;
  joined.shape = rows.shape;
  joined.shape[0] += all.shape[0];
  if (rows.bytes == 0)
    return Values{std::move(joined)};
  constexpr auto kAlignment = static_cast<int64_t>(acl::kAlignment);
  int64_t end = all.span(),
          start = (end + kAlignment - 1) / kAlignment * kAlignment,
          span = start + rows.bytes;
  if (!all.buffer || all.buffer->used != end || span > all.buffer->bytes) {
    TBE_ASSIGN_OR_RETURN(joined, allocate(all.dtype, joined.shape, 2 * span));
    TBE_RETURN_IF_ERROR(copy(all, joined, 0));
    if (all.slack != 0)
      std::ranges::copy_if(
          all.buffer->gaps, std::back_inserter(joined.buffer->gaps),
          [&](PooledBuffer::Gap gap) { return gap.start < end; });
  }
  if (start != end)
    joined.buffer->gaps.push_back({end, start});
  joined.buffer->used = span;
  joined.bytes = all.bytes + rows.bytes;
  joined.slack = span - joined.bytes;
  TBE_RETURN_IF_ERROR(copy(rows, joined, start));
  return Values{std::move(joined)};
}

/// `carried` starts with the count and the condition.
absl::StatusOr<Program::Values> Program::loop(const Step &step,
                                              Values carried) {
  int64_t count = lastDim(carried[0].shape);
  carried.erase(carried.begin());
  for (int64_t done = 0; done < count && lastDim(carried[0].shape) != 0;
       ++done) {
    if (done == step.argument)
      return fail(step, absl::StrCat("the loop passes the limit of ",
                                     step.argument, " steps"));
    carried[0] = {.shape = {0, done}};
    define(step.defines, std::move(carried));
    TBE_ASSIGN_OR_RETURN(carried, runBlock(step.first));
  }
  return carried;
}

absl::StatusOr<Program::Values> Program::take(const Step &step, Values read) {
  switch (static_cast<TbeStepKind>(step.kind)) {
  case TbeStepRun:
    return runSegment(step, read);
  case TbeStepReadDims:
    return readDims(step, read[0]);
  case TbeStepAppend:
    return append(step, read[0], read[1]);
  case TbeStepIf:
    return runBlock(lastDim(read[0].shape) != 0 ? step.first : step.second);
  case TbeStepLoop:
    return loop(step, std::move(read));
  case TbeStepNext:
    break;
  }
  return read;
}

absl::StatusOr<Program::Values> Program::runBlock(ShapeRef words) {
  Shape own;
  while (true) {
    Step step{words[0], words[1], words[2]};
    words.remove_prefix(3);
    for (ShapeRef *list :
         {&step.reads, &step.defines, &step.first, &step.second}) {
      *list = words.subspan(1, words[0]);
      words.remove_prefix(1 + list->size());
    }
    Values read;
    for (int64_t number : step.reads) {
      bool passesOn = step.kind == TbeStepNext || step.kind == TbeStepLoop ||
                      (step.kind == TbeStepAppend && read.empty());
      if (!passesOn)
        TBE_RETURN_IF_ERROR(closeGaps(values[number]));
      read.push_back(values[number]);
    }
    TBE_ASSIGN_OR_RETURN(Values results, take(step, std::move(read)));
    if (step.kind == TbeStepNext) {
      // The other arm, or the next step, can have their memory.
      define(own, Values(own.size()));
      return results;
    }
    define(step.defines, std::move(results));
    own.insert(own.end(), step.defines.begin(), step.defines.end());
  }
}

absl::StatusOr<std::vector<Tensor>>
Program::run(absl::Span<const Tensor> inputs) {
  for (const Tensor &input : inputs) {
    Value &value = values.emplace_back(
        Value{input.dtype(),
              Shape(input.storageShape().begin(), input.storageShape().end()),
              input.data(), input.byteSize()});
    if (input.device() || value.bytes == 0)
      continue;
    TBE_ASSIGN_OR_RETURN(value, allocate(value.dtype, value.shape));
    TBE_ACL_CALL(context.acl, aclrtMemcpy, value.address, value.bytes,
                 input.data(), value.bytes, acl::kHostToDevice);
  }
  TBE_ASSIGN_OR_RETURN(Values results, runBlock(slice(context.model.integers,
                                                      context.header.program)));
  std::vector<Tensor> views;
  for (Value &result : results) {
    TBE_RETURN_IF_ERROR(closeGaps(result));
    TBE_ASSIGN_OR_RETURN(Tensor tensor, view(result));
    views.push_back(std::move(tensor));
  }
  return views;
}
