// out = gate(a b + scale * term), in each group. Parameters: the depth, the gate's slope, the precision, and the
// base-2 logarithm of the warps that lie across a tile.
#pragma once
#include "tensor_cores.cuh"

enum ProductView : u32 { OUT, LEFT, RIGHT, SCALE, TERM, TESTED };
enum ProductFlag : u32 {
    HAS_SCALE = 1,
    HAS_TERM = 2,
    HAS_GATE = 4,
    HAS_SIGN = 8,
    LEFT_ALONG_DEPTH = 16,
    RIGHT_ALONG_DEPTH = 32
};

// Tiny matrices with their groups innermost: a thread for each entry. `outer` is [rows, columns, groups].
HC_DEVICE void run_lane_product(float* arena, const Task& task) {
    constexpr u32 AT_ONCE = 8;
    const u32 depth = task.parameter[0];
    for (u32 entry = thread_number(); entry < task.outer.count; entry += THREADS) {
        const auto [row, column, group] = task.outer[entry];
        const Matrix a = task.view(LEFT).matrix(arena, group), b = task.view(RIGHT).matrix(arena, group);
        float sum = 0.0f;
        for (u32 first = 0; first < depth; first += AT_ONCE) {
            float left[AT_ONCE] = {}, right[AT_ONCE] = {};
#pragma unroll
            for (u32 k = 0; k < AT_ONCE; k++) {
                if (first + k < depth) left[k] = a(row, first + k), right[k] = b(first + k, column);
            }
#pragma unroll
            for (u32 k = 0; k < AT_ONCE; k++) sum = fmaf(left[k], right[k], sum);
        }
        *task.view(OUT).at(arena, {group, row, column}) = sum;
    }
}

// What follows the sum, for four neighbouring entries of a tile. Its operands can be loaded before the sums are ready.
struct Epilogue {
    float scale;
    Packet<4> term, tested;

    // `inner` lists the packets of a tile.
    struct Place {
        Index in_tile, in_result;
        u32 count;
        HC_DEVICE Place(const Task& task, Index corner, u32 packet)
            : in_tile(task.inner[thread_number() + packet * THREADS]) {
            in_result = {corner.group, corner.row + in_tile.row, corner.column + 4 * in_tile.column};
            count = in_result.row < task.shape[1] ? count_before<4>(in_result.column, task.shape[2]) : 0;
        }
    };

    HC_DEVICE void prepare(float* arena, const Task& task, const Place& place) {
        scale = 1.0f, term = {{1.0f, 1.0f, 1.0f, 1.0f}}, tested = {};
        if (task.flags & HAS_SCALE && place.count > 0) scale = *task.view(SCALE).at(arena, place.in_result);
        if (task.flags & HAS_TERM) term = load<4>(arena, task.view(TERM), place.in_result, place.count);
        if (task.flags & HAS_SIGN) tested = load<4>(arena, task.view(TESTED), place.in_result, place.count);
    }

    HC_DEVICE void finish(float* arena, const Task& task, const Place& place, u32 pitch) const {
        Packet<4> sums = Packet<4>::at(scratch() + place.in_tile.row * pitch + 4 * place.in_tile.column);
        const u32 flags = task.flags;
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
            float& sum = sums.entry[i];
            if (flags & (HAS_SCALE | HAS_TERM)) sum = fmaf(scale, term.entry[i], sum);
            if (flags & HAS_GATE)
                sum = gate(sum, flags & HAS_SIGN ? tested.entry[i] : sum, __uint_as_float(task.parameter[1]));
        }
        store(arena, task.view(OUT), place.in_result, place.count, sums);
    }
};

// A tile in which each warp has DOWN by ACROSS fragments. `outer` lists the tiles. While the tensor cores work on one
// strip, the next STAGES - 1 are on their way into shared memory.
template <u32 DOWN, u32 ACROSS, u32 STAGES>
HC_DEVICE void run_tile(float* arena, const Task& task, u32 tile) {
    // A thread finishes one packet for each fragment. With few, it has the registers to load their operands early.
    constexpr u32 PACKETS = DOWN * ACROSS, BATCH = PACKETS == 9 ? 3 : PACKETS < 4 ? PACKETS : 4;
    constexpr bool LOADS_EARLY = PACKETS <= 2;
    const u32 across_bits = task.parameter[3], warp = thread_number() / WARP;
    const u32 height = (THREADS / WARP >> across_bits) * 16 * DOWN, width = 8 * ACROSS << across_bits;
    const u32 warp_row = (warp >> across_bits) * 16 * DOWN,
              warp_column = (warp & ((1 << across_bits) - 1)) * 8 * ACROSS;
    const u32 right_start = height / 8 * EIGHT_LINES_PITCH, stage_size = right_start + width / 8 * EIGHT_LINES_PITCH;
    const bool a_along_depth = task.flags & LEFT_ALONG_DEPTH, b_along_depth = task.flags & RIGHT_ALONG_DEPTH;

    Index corner = task.outer[tile];
    corner.row *= height, corner.column *= width;
    const u32 rows = min(height, task.shape[1] - corner.row), columns = min(width, task.shape[2] - corner.column);
    const u32 depth = task.parameter[0];
    const auto start_strips = [&](u32 entry, u32 stage) {
        if (entry < depth) {
            float* const strip = scratch() + stage * stage_size;
            start_strip(arena, task.view(LEFT), a_along_depth, {corner.group, corner.row, entry}, rows, depth, strip);
            start_strip(arena, task.view(RIGHT), b_along_depth, {corner.group, corner.column, entry}, columns, depth,
                        strip + right_start);
        }
        close_batch_of_copies();
    };
#pragma unroll 1
    for (u32 stage = 0; stage + 1 < STAGES; stage++) start_strips(stage * STRIP_DEPTH, stage);

    Epilogue epilogues[BATCH];
    const auto prepare = [&](u32 first) {
#pragma unroll
        for (u32 i = 0; i < BATCH; i++) epilogues[i].prepare(arena, task, {task, corner, first + i});
    };
    if (LOADS_EARLY) prepare(0);

    WarpTile<DOWN, ACROSS> own = {};
    const float* const a = scratch() + warp_row / 8 * EIGHT_LINES_PITCH + place_in_cell(a_along_depth);
    const float* const b = scratch() + right_start + warp_column / 8 * EIGHT_LINES_PITCH + place_in_cell(b_along_depth);
    const bool has_work = warp_row < rows && warp_column < columns;
#pragma unroll 1
    for (u32 first = 0, stage = 0; first < depth; first += STRIP_DEPTH, stage = stage + 1 < STAGES ? stage + 1 : 0) {
        await_copies<STAGES - 2>();
        __syncthreads();
        start_strips(first + (STAGES - 1) * STRIP_DEPTH, stage > 0 ? stage - 1 : STAGES - 1);
        if (has_work)
            own.add_strip(Precision(task.parameter[2]), a + stage * stage_size, b + stage * stage_size,
                          min(depth - first, STRIP_DEPTH));
    }

    // The sums pass through shared memory, so that each thread ends with four neighbours of one row.
    const u32 pitch = width + 8;
    __syncthreads();
    own.write(scratch() + warp_row * pitch + warp_column, pitch);
    __syncthreads();
#pragma unroll 1
    for (u32 first = 0; first < PACKETS; first += BATCH) {
        if (!LOADS_EARLY) prepare(first);
#pragma unroll
        for (u32 i = 0; i < BATCH; i++) epilogues[i].finish(arena, task, {task, corner, first + i}, pitch);
    }
}

// The variant is the number of fragments that a warp has.
HC_DEVICE void run_tiled_product(float* arena, const Task& task) {
    for (u32 tile = 0; tile < task.outer.count; tile++) {
        if (tile > 0) __syncthreads();
        switch (task.variant) {
            case 1: run_tile<1, 1, 4>(arena, task, tile); break;
            case 2: run_tile<1, 2, 4>(arena, task, tile); break;
            case 4: run_tile<2, 2, 3>(arena, task, tile); break;
            case 8: run_tile<2, 4, 3>(arena, task, tile); break;
            default: run_tile<3, 3, 3>(arena, task, tile);
        }
    }
}
