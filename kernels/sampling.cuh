// Random numbers, and moving columns by index. View 0 is the result, and `outer` lists its elements.
#pragma once
#include "table.cuh"

// Threefry-2x32 with 20 rounds, as in crates/engine/src/base/random.rs. Only the first word is used.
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

// View 1 is the step. Parameters: the key; the end of the whole numbers to draw, or 0 for the unit interval; and the
// position of this task's first element in the whole result, which is row-major.
HC_DEVICE void run_random(float* arena, const Task& task) {
    const u32 step = __float2uint_rz(*task.view(1).at(arena, {})), end = task.parameter[2];
    const View out = task.view(0);
#pragma unroll 2
    for (u32 element = thread_number(); element < task.outer.count; element += THREADS) {
        float* const target = out.at(arena, task.outer[element]);
        const u32 position = task.parameter[3] + u32(target - out.at(arena, {}));
        const u32 bits = threefry(task.parameter[0], task.parameter[1], position, step);
        *target = end > 0 ? float(__umulhi(bits, end)) : (float(bits >> 9) + 0.5f) * (1.0f / (1 << 23));
    }
}

// View 2 is the index. An entry out of range takes the nearest column.
HC_DEVICE u32 listed_column(float* arena, const Task& task, u32 position, u32 columns) {
    return min(__float2uint_rz(*task.view(2).at(arena, {0, 0, position})), columns - 1);
}

// View 1 is the table, and parameter 0 its columns.
HC_DEVICE void run_gather(float* arena, const Task& task) {
    for (u32 element = thread_number(); element < task.outer.count; element += THREADS) {
        const Index at = task.outer[element];
        const u32 column = listed_column(arena, task, at.column, task.parameter[0]);
        *task.view(0).at(arena, at) = *task.view(1).at(arena, {at.group, at.row, column});
    }
}

// View 1 holds the values, and parameter 0 is their columns. Here `outer` is [groups, rows, team], for a team that is a
// power of two. Each member owns every team-th sum of its row, so the terms of a sum are added in order by one thread.
HC_DEVICE void run_scatter_add(float* arena, const Task& task) {
    const u32 team = task.outer.columns.value, columns = task.shape[2];
    for (u32 worker = thread_number(); worker < task.outer.count; worker += THREADS) {
        const auto [group, row, member] = task.outer[worker];
        const Matrix out = task.view(0).matrix(arena, group), values = task.view(1).matrix(arena, group);
        for (u32 column = member; column < columns; column += team) out(row, column) = 0.0f;
        for (u32 position = 0; position < task.parameter[0]; position++) {
            const u32 column = listed_column(arena, task, position, columns);
            if ((column & (team - 1)) == member) out(row, column) += values(row, position);
        }
    }
}
