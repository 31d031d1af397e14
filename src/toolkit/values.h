#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class Module;
class Type;
class Value;
} // namespace llvm

/// Reads and changes a value. The caller holds its context's lock. A value of the wrong kind is a
/// `std::invalid_argument`. Kinds, linkages, visibilities and storage classes are numbered as in LLVM's C interface.
namespace jitney::toolkit::values {

/// What a module, a function, a block or an instruction holds.
enum class Sequence : uint8_t { GlobalVariables, Functions, Arguments, Blocks, Instructions, Operands, IncomingBlocks };

/// Both give null past the end. `parent` is null for the sequences of a module.
llvm::Value* first(Sequence sequence, llvm::Module& module, llvm::Value* parent);
/// The item at `position`, given the one before it.
llvm::Value* next(Sequence sequence, llvm::Value* parent, llvm::Value& previous, unsigned position);

std::string text(llvm::Value& value);
std::string_view name(llvm::Value& value);
int kind(llvm::Value& value);
bool is_constant(llvm::Value& value);
bool is_declaration(llvm::Value& value);
llvm::Type* type(llvm::Value& value);
llvm::Type* global_value_type(llvm::Value& value);
unsigned opcode(llvm::Value& value);
const char* opcode_name(unsigned opcode);
int linkage(llvm::Value& value);
int visibility(llvm::Value& value);
int storage_class(llvm::Value& value);
/// The attributes of a function or a call come as one string, all others singly.
std::vector<std::string> attributes(llvm::Value& value);
/// The digits of an integer constant in base 16, after any sign; nothing for other values.
std::optional<std::string> hexadecimal(llvm::Value& value, bool is_signed);
/// Nothing unless the value is a floating-point constant. Without `round`, a double must hold it exactly.
std::optional<double> floating_point(llvm::Value& value, bool round);

void set_name(llvm::Value& value, std::string_view name);
void set_linkage(llvm::Value& value, int linkage);
void set_visibility(llvm::Value& value, int visibility);
void set_storage_class(llvm::Value& value, int storage_class);
void add_function_attribute(llvm::Value& value, std::string_view attribute);

/// The control-flow graph of a function, in the DOT language.
std::string draw_cfg(llvm::Value& value, bool show_instructions);

} // namespace jitney::toolkit::values
