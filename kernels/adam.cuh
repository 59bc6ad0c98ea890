#pragma once
#include "table.cuh"

// Views: the parameter, the two moments and the gradient, each one row; then the scale, rate and epsilon.
// Parameters: 1 - β₁ and 1 - β₂.
HC_DEVICE void run_adam(float* arena, const Task& task) {
    constexpr u32 RUNS = 2;
    const Matrix controls = task.view(4).matrix(arena, 0);
    const float scale = controls(0, 0), rate = controls(0, 1), epsilon = controls(0, 2);
    const u32 length = task.shape[2];
    for (u32 first = 4 * thread_number(); first < length; first += 4 * RUNS * THREADS) {
        Packet<4> held[RUNS][4];
#pragma unroll
        for (u32 at = 0; at < 4 * RUNS; at++) {
            const u32 column = first + at / 4 * 4 * THREADS;
            held[at / 4][at % 4] = load<4>(arena, task.view(at % 4), {0, 0, column}, count_before<4>(column, length));
        }
        if (!(scale > 0.0f)) return;
#pragma unroll
        for (u32 run = 0; run < RUNS; run++) {
            const u32 column = first + run * 4 * THREADS;
            if (column >= length) break;
#pragma unroll
            for (u32 i = 0; i < 4; i++) {
                float &parameter = held[run][0].entry[i], &mean = held[run][1].entry[i],
                      &square = held[run][2].entry[i];
                const float gradient = scale * held[run][3].entry[i];
                mean = fmaf(gradient - mean, __uint_as_float(task.parameter[0]), mean);
                square = fmaf(gradient * gradient - square, __uint_as_float(task.parameter[1]), square);
                parameter -= rate * mean / (sqrtf(square) + epsilon);
            }
#pragma unroll
            for (u32 which = 0; which < 3; which++)
                store(arena, task.view(which), {0, 0, column}, count_before<4>(column, length), held[run][which]);
        }
    }
}
