// What a kernel that the host's compiler has built asks of a core. It includes
// nothing, so that such a build is quick.

#ifndef TBE_LIB_HOSTDEVICE_ASCENDC_INSTRUCTIONS_H
#define TBE_LIB_HOSTDEVICE_ASCENDC_INSTRUCTIONS_H

namespace tbe::model {

enum class Element : unsigned char {
  None,
  Float,
  Half,
  BFloat16,
  Int8,
  UInt8,
  Int16,
  Int32,
  UInt32,
  Int64,
};

/// The scalar pipe, which issues the others, the vector pipe, and the copies
/// into the Unified Buffer and out of it.
enum Pipe : unsigned char { S, V, MTE2, MTE3, NumPipes };

/// A line of the kernel's source.
struct Place {
  const char *file;
  int line;
};

struct Tensor {
  Element type = Element::None;
  /// Null in the Unified Buffer.
  char *global = nullptr;
  /// In bytes, from there or from the buffer's start.
  long start = 0, end = 0;
  /// The queue's buffer that it lies in, or -1.
  int buffer = -1;
};

/// Lengths and gaps are in bytes.
struct Copy {
  enum Form : unsigned char { Counted, Strided, Padded };

  Form form;
  Tensor dst, src;
  long rows, length, srcGap = 0, dstGap = 0;
};

enum class Opcode : unsigned char {
  Abs,
  Exp,
  Ln,
  Sqrt,
  Relu,
  Add,
  Sub,
  Mul,
  Div,
  Max,
  Min,
  Adds,
  Muls,
  Maxs,
  Mins,
  Duplicate,
  Cast,
  Compare,
  Select,
  Gather,
  ReduceSum,
  ReduceMax,
  WholeReduceSum,
  WholeReduceMax,
};

enum class Comparison : unsigned char { LT, GT, EQ, LE, GE, NE };
enum class Rounding : unsigned char { None, Nearest, Floor, Ceil, Away, Zero };

struct Vector {
  Opcode opcode;
  /// The result, two operands, and a mask or a tensor to work in.
  Tensor tensors[4];
  /// Of elements, unless it has `repeats`.
  long count = 0;
  double scalar = 0;
  /// A Comparison or a Rounding.
  int mode = 0;
  bool hasRepeats = false;
  long repeats = 0;
  unsigned long mask[2] = {};
  /// Between the blocks of a repeat, and between repeats, for each tensor.
  long blockStrides[3] = {1, 1, 1}, repeatStrides[3] = {8, 8, 8};
};

/// A call that a device would refuse, or get wrong, throws.
class Core {
public:
  virtual long index() const = 0;
  virtual long count() const = 0;

  virtual Tensor reserve(long bytes, Place place) = 0;
  virtual int createQueue(bool isOutput, int depth, int buffers, long bytes,
                          Place place) = 0;
  virtual Tensor allocTensor(int queue, Place place) = 0;
  virtual void enQue(int queue, const Tensor &tensor, Place place) = 0;
  virtual Tensor deQue(int queue, Place place) = 0;
  virtual void freeTensor(int queue, const Tensor &tensor, Place place) = 0;

  virtual void setFlag(Pipe from, Pipe to, int id, Place place) = 0;
  virtual void waitFlag(Pipe from, Pipe to, int id, Place place) = 0;
  /// With NumPipes, for all.
  virtual void barrier(Pipe pipe, Place place) = 0;

  virtual void copy(const Copy &copy, Place place) = 0;
  virtual void compute(const Vector &call, Place place) = 0;
  /// Of its first element.
  virtual void getValue(const Tensor &tensor, void *value, Place place) = 0;
  virtual void setValue(const Tensor &tensor, const void *value,
                        Place place) = 0;

  virtual unsigned short toHalf(float value) const = 0;
  virtual float fromHalf(unsigned short bits) const = 0;

protected:
  ~Core() = default;
};

/// A built library has one for each kernel, as its name and `kEntrySuffix`.
struct Entry {
  /// Each argument is an address or a number.
  void (*run)(Core *core, const long *arguments);
  int numArguments;
  const bool *isAddress;
};

inline constexpr char kEntrySuffix[] = "_entry";

} // namespace tbe::model

#endif // TBE_LIB_HOSTDEVICE_ASCENDC_INSTRUCTIONS_H
