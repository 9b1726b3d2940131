#include "Mutators.h"

#include "google/protobuf/unknown_field_set.h"
#include "llvm/ADT/StringExtras.h"

#include <list>

using namespace tbe;
using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;
using llvm::StringRef;

template <typename Range>
static auto pick(const Range &range, std::mt19937 &random) {
  return *(std::begin(range) + random() % std::size(range));
}

static int64_t awkwardNumber(std::mt19937 &random) {
  static constexpr int64_t kLarge[] = {15,
                                       16,
                                       17,
                                       32,
                                       255,
                                       65536,
                                       INT32_MAX,
                                       INT32_MIN,
                                       int64_t{1} << 31,
                                       int64_t{1} << 32,
                                       int64_t{1} << 40,
                                       int64_t{1} << 62,
                                       INT64_MAX,
                                       -INT64_MAX,
                                       INT64_MIN};
  return random() % 2 == 0 ? static_cast<int64_t>(random() % 9) - 2
                           : pick(kLarge, random);
}

template <typename Predicate>
static std::vector<StringRef> runsOf(StringRef text, Predicate belongs) {
  std::vector<StringRef> runs;
  while (!(text = text.drop_until(belongs)).empty()) {
    runs.push_back(text.take_while(belongs));
    text = text.drop_front(runs.back().size());
  }
  return runs;
}

std::string fuzz::mutateText(const std::string &text, std::mt19937 &random) {
  enum Unit : uint8_t { Number, Word, Item, Line };
  Unit unit =
      pick(std::array{Number, Number, Number, Word, Word, Item, Line}, random);
  std::vector<StringRef> runs = runsOf(text, [&](char c) {
    return unit == Number ? llvm::isDigit(c)
           : unit == Word ? llvm::isAlnum(c) || c == '_'
           : unit == Item ? !StringRef("()[]{}<>:=\n").contains(c)
                          : c != '\n';
  });
  if (runs.empty())
    return text;
  StringRef old = pick(runs, random);
  std::string replacement =
      unit == Number ? std::to_string(awkwardNumber(random))
      : unit == Word ? pick(runs, random).str()
      : unit == Item ? pick(std::array{old.rsplit(',').first.str(),
                                       (old + "," + old).str(),
                                       pick(runs, random).str(), std::string()},
                            random)
      : random() % 2 == 0 ? (old + "\n" + old).str()
                          : "";
  // A dim or a type often has to agree with its other mentions.
  bool everywhere = random() % 2 == 0;
  std::string result;
  const char *copied = text.data();
  for (StringRef run : runs)
    if (everywhere ? run == old : run.data() == old.data())
      result.append(std::exchange(copied, run.end()), run.begin())
          .append(replacement);
  return result.append(copied, text.data() + text.size());
}

namespace {
/// A message, with those of its fields that parse as messages too.
struct Message {
  bool parse(const std::string &bytes, int depth) {
    if (depth == 16 || llvm::all_of(bytes, llvm::isPrint) ||
        !fields.ParseFromString(bytes))
      return false;
    for (int i = 0; i < fields.field_count(); ++i)
      if (UnknownField *field = fields.mutable_field(i);
          field->type() == UnknownField::TYPE_LENGTH_DELIMITED) {
        inner.emplace_back().source = field->mutable_length_delimited();
        if (!inner.back().parse(*inner.back().source, depth + 1))
          inner.pop_back();
      }
    return true;
  }

  void listFields(std::vector<std::pair<Message *, int>> &all) {
    for (int i = 0; i < fields.field_count(); ++i)
      all.emplace_back(this, i);
    for (Message &message : inner)
      message.listFields(all);
  }

  /// Writes `changed`, and the messages around it, back to their sources.
  bool store(const Message *changed) {
    return (changed == this || llvm::any_of(inner,
                                            [&](Message &message) {
                                              return message.store(changed);
                                            })) &&
           fields.SerializeToString(source);
  }

  UnknownFieldSet fields;
  std::string *source = nullptr;
  std::list<Message> inner;
};
} // namespace

std::string fuzz::mutateMessage(const std::string &bytes,
                                std::mt19937 &random) {
  std::string result = bytes;
  Message root;
  root.source = &result;
  std::vector<std::pair<Message *, int>> all;
  if (root.parse(bytes, 0))
    root.listFields(all);
  if (all.empty())
    return result;
  auto [message, index] = pick(all, random);
  UnknownFieldSet &fields = message->fields;
  UnknownField *field = fields.mutable_field(index);
  int64_t number = awkwardNumber(random);
  if (unsigned action = random() % 8; action == 0) {
    fields.DeleteSubrange(index, 1);
  } else if (action == 1) {
    fields.AddField(UnknownField(*field));
  } else if (field->type() == UnknownField::TYPE_VARINT) {
    field->set_varint(number);
  } else if (field->type() == UnknownField::TYPE_FIXED32) {
    field->set_fixed32(std::bit_cast<uint32_t>(
        pick(std::array{static_cast<float>(number), 1e-30F, INFINITY, NAN},
             random)));
  } else if (field->type() == UnknownField::TYPE_LENGTH_DELIMITED) {
    std::string &value = *field->mutable_length_delimited();
    std::erase_if(all, [&](const auto &entry) {
      const UnknownField &other = entry.first->fields.field(entry.second);
      return other.type() != field->type() || other.number() != field->number();
    });
    auto [twin, at] = pick(all, random);
    // These may be the elements of a shape, or of indices.
    if (!value.empty() && value.size() % sizeof number == 0 && action > 2)
      std::memcpy(
          &value[random() % value.size() / sizeof number * sizeof number],
          &number, sizeof number);
    else
      value = twin->fields.field(at).length_delimited();
  }
  root.store(message);
  return result;
}
