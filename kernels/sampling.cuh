// Random numbers, and moving columns by index. View 0 is the result.
#pragma once
#include "table.cuh"

// Threefry-2x32 with 20 rounds, as in src/base/random.rs. Only the first word is used.
HC_DEVICE u32 threefry(u32 key_low, u32 key_high, u32 a, u32 b) {
    constexpr u32 rotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
    const u32 keys[3] = {key_low, key_high, key_low ^ key_high ^ 0x1BD11BDAu};
    a += key_low, b += key_high;
#pragma unroll
    for (u32 block = 0; block < 5; block++) {
#pragma unroll
        for (u32 round = 0; round < 4; round++) {
            const u32 rotation = rotations[block % 2][round];
            a += b;
            b = (b << rotation | b >> (32 - rotation)) ^ a;
        }
        a += keys[(block + 1) % 3], b += keys[(block + 2) % 3] + block + 1;
    }
    return a;
}

// View 1 is the step. Parameters: the key, and the end of the whole numbers to draw, or 0 for the unit interval.
HC_DEVICE void run_random(const Task& task) {
    const u32 step = __float2uint_rz(task.matrix(1, 0)(0, 0)), end = task.op.parameter[2];
    float* const out = task.matrix(0, 0).start;
    for (u32 index = task.first_thread(); index < task.count(); index += task.all_threads()) {
        const u32 bits = threefry(task.op.parameter[0], task.op.parameter[1], index, step);
        out[index] = end > 0 ? float(__umulhi(bits, end)) : (float(bits >> 9) + 0.5f) * (1.0f / (1 << 23));
    }
}

// View 2 is the index. An entry out of range takes the nearest column.
HC_DEVICE u32 listed_column(const Task& task, u32 position, u32 columns) {
    return min(__float2uint_rz(task.matrix(2, 0)(0, position)), columns - 1);
}

HC_DEVICE void run_gather(const Task& task) {
    for (u32 position = task.first_thread(); position < task.count(); position += task.all_threads()) {
        const Index at = index_of(position, task.op.shape);
        const u32 column = listed_column(task, at.column, task.op.summed[0]);
        task.matrix(0, at.group)(at.row, at.column) = task.matrix(1, at.group)(at.row, column);
    }
}

// One thread a row, so that the terms of each sum are added in order.
HC_DEVICE void run_scatter_add(const Task& task) {
    const u32 rows = task.op.shape[1], columns = task.op.shape[2];
    for (u32 line = task.first_thread(); line < task.op.shape[0] * rows; line += task.all_threads()) {
        const Matrix out = task.matrix(0, line / rows), values = task.matrix(1, line / rows);
        for (u32 column = 0; column < columns; column++) out(line % rows, column) = 0.0f;
        for (u32 column = 0; column < task.op.summed[0]; column++) {
            out(line % rows, listed_column(task, column, columns)) += values(line % rows, column);
        }
    }
}
