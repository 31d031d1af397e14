#pragma once

// Loads and stores of lanes that are not side by side in memory, as whole vectors and shuffles. `first` is the address
// of lane 0, and `spacing` is in items. A null mask stands for all lanes.

#include <llvm/IR/IRBuilder.h>

namespace jitney::codegen {

/// The spacing is -1, or else above 1 with no mask. Nothing beyond the first and last lanes is read.
llvm::Value* load_spaced(llvm::IRBuilderBase& builder, llvm::FixedVectorType* items, llvm::Value* first, int spacing,
                         llvm::Value* mask);

/// With a spacing of -1.
void store_reversed(llvm::IRBuilderBase& builder, llvm::Value* items, llvm::Value* first, llvm::Value* mask);

/// Stores the lanes of the mask one after the other.
void store_compressed(llvm::IRBuilderBase& builder, llvm::Value* items, llvm::Value* first, llvm::Value* mask);

/// The same with AVX2, for items of 4 or 8 bytes.
void store_compressed_by_table(llvm::IRBuilderBase& builder, llvm::Value* items, llvm::Value* first, llvm::Value* mask);

/// Stores a row for each lane, with one item from each of the fields. `last` is where lane 0 of the last field goes.
void store_rows(llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::Value*> fields, llvm::Value* last);

/// An i64 with a bit for each lane.
llvm::Value* mask_bits(llvm::IRBuilderBase& builder, llvm::Value* mask);

/// How many lanes of the mask are set, as an i64.
llvm::Value* count_lanes(llvm::IRBuilderBase& builder, llvm::Value* mask);

/// A mask of the first `count` lanes. The count is positive, or with fewer than 64 lanes may be 0.
llvm::Value* first_lanes(llvm::IRBuilderBase& builder, llvm::Value* count, unsigned lanes);

} // namespace jitney::codegen
