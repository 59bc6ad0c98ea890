// The description of a step: one table of 32-bit words, which crates/engine/src/backend/cuda/table.rs writes.
// The two files list the same fields and codes in the same order.
#pragma once
#include "platform.cuh"

// Shared memory holds the block's ticket, then its job's part of the table, and then the scratch of the running task.
constexpr u32 TICKET_WORDS = 32, JOB_WORDS = 2016;

HC_DEVICE float* scratch() { return shared_memory() + TICKET_WORDS + JOB_WORDS; }

struct Matrix {
    float* start;
    u32 row, column;
    HC_DEVICE float& operator()(u32 i, u32 j) const { return start[i * row + j * column]; }
};

struct Index {
    u32 group, row, column;
};

// How four neighbours along the last axis lie in memory. WIDE ones are contiguous, and start on 16 bytes.
enum Access : u32 { STRIDED, WIDE, REPEATED };

struct View {
    u64 offset;
    u32 stride[3];
    Access access;
    HC_DEVICE float* at(float* arena, Index index) const {
        return arena + offset + (index.group * stride[0] + index.row * stride[1] + index.column * stride[2]);
    }
    HC_DEVICE Matrix matrix(float* arena, u32 group) const { return {at(arena, {group, 0, 0}), stride[1], stride[2]}; }
};

// Division of a number below 2³¹ by multiplying and shifting, since the GPU has no instruction for it.
struct Divisor {
    u32 value, multiplier, shift;
    HC_DEVICE u32 divide(u32 number) const { return (__umulhi(number, multiplier) + number) >> shift; }
};

// The indices of a shape, in row-major order.
struct alignas(16) Space {
    u32 count, groups;
    Divisor rows, columns;
    HC_DEVICE Index operator[](u32 position) const {
        const u32 line = columns.divide(position), group = rows.divide(line);
        return {group, line - group * rows.value, position - line * columns.value};
    }
};

enum Code : u8 { COPY, EXP, LN, TANH, SQRT, ABS, SIGN, COS_TURNS, IS_FINITE, KEEP, ADD, SUB, MUL, DIV, GATE, SELECT };
enum Source : u8 { FROM_PREVIOUS, FROM_NUMBER, FROM_SLOT, FROM_REPEATED_SLOT };

// One instruction of a map. A value is a slot or the bits of a number; a gate has its slope as the third.
struct alignas(16) Step {
    u32 code_and_sources, value[3];
    HC_DEVICE Code code() const { return Code(code_and_sources); }
    HC_DEVICE Source source(u32 operand) const { return Source(code_and_sources >> (8 + 8 * operand)); }
};

// A task may start in step s, counted from the launch, when this counter has reached `first + s * each_step`.
struct Wait {
    u32 counter, first, each_step;
};

enum Kind : u32 { MAP, GATHER, SCATTER_ADD, RANDOM, ADAM, LANE_PRODUCT, TILED_PRODUCT, INVERT };

// One block's part of one kernel. Its views follow it directly, and then any steps. Its waits are elsewhere in the
// table, since all the tasks of a kernel share them. Each kind's file says what the other fields mean.
struct alignas(16) Task {
    u32 words;  // from here to the job's next task, or 0 for its last
    u32 waits_at, wait_count, counter;
    Kind kind;
    u32 variant, flags, view_count;
    u32 shape[3], number;
    u32 parameter[4];
    Space outer, inner;

    HC_DEVICE const View& view(u32 which) const { return reinterpret_cast<const View*>(this + 1)[which]; }
    HC_DEVICE const Step* steps() const { return reinterpret_cast<const Step*>(&view(view_count + view_count % 2)); }
};

// Numbers that one instruction loads or stores.
template <u32 WIDTH>
struct alignas(4 * WIDTH) Packet {
    float entry[WIDTH];
    HC_DEVICE static Packet& at(float* address) { return *reinterpret_cast<Packet*>(address); }
};

// These move the first `count` numbers of a packet, which is all of them or none if the view is WIDE.
template <u32 WIDTH>
HC_DEVICE Packet<WIDTH> load(float* arena, const View& view, Index index, u32 count) {
    float* const start = view.at(arena, index);
    Packet<WIDTH> packet = {};
    if (view.access == WIDE) {
        if (count > 0) packet = Packet<WIDTH>::at(start);
    } else {
#pragma unroll
        for (u32 i = 0; i < WIDTH; i++) {
            if (i < count) packet.entry[i] = start[i * view.stride[2]];
        }
    }
    return packet;
}

template <u32 WIDTH>
HC_DEVICE void store(float* arena, const View& view, Index index, u32 count, const Packet<WIDTH>& packet) {
    float* const start = view.at(arena, index);
    if (view.access == WIDE) {
        if (count > 0) Packet<WIDTH>::at(start) = packet;
    } else {
        const u32 stride = view.stride[2];
#pragma unroll
        for (u32 i = 0; i < WIDTH; i++) {
            if (i < count) start[i * stride] = packet.entry[i];
        }
    }
}

// How many of the WIDTH numbers from `first` on lie before `end`.
template <u32 WIDTH>
HC_DEVICE u32 count_before(u32 first, u32 end) {
    return first < end ? min(WIDTH, end - first) : 0;
}

HC_DEVICE float gate(float value, float sign, float slope) { return sign > 0.0f ? value : slope * value; }
