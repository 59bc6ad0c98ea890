#pragma once
#include "table.cuh"

// Views: the parameter, the two moments and the gradient, each contiguous; then the scale, rate and epsilon.
// Parameters: 1 - β₁ and 1 - β₂.
HC_DEVICE void run_adam(const Task& task) {
    const Matrix controls = task.matrix(4, 0);
    const float scale = controls(0, 0), rate = controls(0, 1), epsilon = controls(0, 2);
    if (!(scale > 0.0f)) return;
    float *parameter = task.matrix(0, 0).start, *mean = task.matrix(1, 0).start, *square = task.matrix(2, 0).start;
    const float* gradient = task.matrix(3, 0).start;
    for (u32 i = task.first_thread(); i < task.count(); i += task.all_threads()) {
        const float g = scale * gradient[i], p = parameter[i];
        const float m = fmaf(g - mean[i], __uint_as_float(task.op.parameter[0]), mean[i]);
        const float v = fmaf(g * g - square[i], __uint_as_float(task.op.parameter[1]), square[i]);
        mean[i] = m, square[i] = v;
        parameter[i] = p - rate * m / (sqrtf(v) + epsilon);
    }
}
