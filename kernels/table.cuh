// The description of a step: one table of 32-bit words, which src/backend/cuda/table.rs writes.
// The two files list the same fields and codes in the same order.
#pragma once
#include "platform.cuh"

struct View {
    u32 offset, advance, stride[3];
};

enum Source : u32 { FROM_VIEW, FROM_SLOT, FROM_NUMBER };
enum Code : u32 { COPY, EXP, LN, TANH, SQRT, ABS, SIGN, COS_TURNS, IS_FINITE, ADD, SUB, MUL, DIV, GATE, SELECT };

struct Operand {
    Source source;
    u32 value;
};

struct Step {
    Code code;
    u32 slot;
    float slope;
    Operand operand[3];
};

enum Kind : u32 { MAP, GATHER, SCATTER_ADD, RANDOM, ADAM, DIRECT_PRODUCT, TILED_PRODUCT, BF16_PRODUCT, INVERT };
enum Flag : u32 { HAS_SCALE = 1, HAS_TERM = 2, HAS_GATE = 4, HAS_SIGN = 8, IN_LANES = 16, HAS_LOG_DET = 32 };

struct Op {
    Kind kind;
    u32 flags;
    u32 shape[3];   // of the result
    u32 summed[3];  // a map's summed axes; a product's depth, or the columns of a table, first
    u32 team;       // the threads that share a result or a matrix, or the side of a product's tile
    u32 views, steps, step_count;
    u32 parameter[3];
};

enum Mode : u32 {
    SHARE_ONE_OP,  // the blocks divide one op among them
    SEQUENCE,      // each block runs all the ops, on groups of its own
    CHAIN,         // each block runs all the products, on columns of its own
};

struct Job {
    Mode mode;
    u32 ops, op_count, first_block, blocks;
};

struct Matrix {
    float* start;
    u32 row, column;
    HC_DEVICE float& operator()(u32 i, u32 j) const { return start[i * row + j * column]; }
    HC_DEVICE Matrix corner(u32 i, u32 j) const { return {&(*this)(i, j), row, column}; }
};

// One block's share of one op.
struct Task {
    float* arena;
    const u32* table;
    const Op& op;
    u32 tile;  // how far each view advances
    u32 part, parts;

    HC_DEVICE const View& view(u32 which) const { return reinterpret_cast<const View*>(table + op.views)[which]; }
    HC_DEVICE Matrix matrix(u32 which, u32 group) const {
        const View& v = view(which);
        return {arena + (v.offset + tile * v.advance + group * v.stride[0]), v.stride[1], v.stride[2]};
    }
    HC_DEVICE u32 count() const { return op.shape[0] * op.shape[1] * op.shape[2]; }
    HC_DEVICE u32 first_thread() const { return part * THREADS + threadIdx.x; }
    HC_DEVICE u32 all_threads() const { return parts * THREADS; }
};

struct Index {
    u32 group, row, column;
};

HC_DEVICE Index index_of(u32 position, const u32 (&shape)[3]) {
    const u32 line = position / shape[2], group = line / shape[1];
    return {group, line - group * shape[1], position - line * shape[2]};
}

HC_DEVICE float gate(float value, float sign, float slope) { return sign > 0.0f ? value : slope * value; }
