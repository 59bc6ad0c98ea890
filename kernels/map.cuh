// A run of elementwise operations, with any sum after it. View 0 is the result.
#pragma once
#include "table.cuh"

// Registers cannot be indexed, so each thread keeps its pending values in a column of shared memory.
HC_DEVICE float evaluate(const Task& task, Index at, float* slots) {
    const Step* steps = reinterpret_cast<const Step*>(task.table + task.op.steps);
    const auto read = [&](const Operand& operand) {
        if (operand.source == FROM_VIEW) return task.matrix(operand.value, at.group)(at.row, at.column);
        return operand.source == FROM_SLOT ? slots[operand.value * THREADS] : __uint_as_float(operand.value);
    };
    float value = 0.0f;
    for (u32 index = 0; index < task.op.step_count; index++) {
        const Step& step = steps[index];
        const float a = read(step.operand[0]), b = read(step.operand[1]);
        switch (step.code) {
            case COPY: value = a; break;
            case EXP: value = expf(a); break;
            case LN: value = logf(a); break;
            case TANH: value = tanhf(a); break;
            case SQRT: value = sqrtf(a); break;
            case ABS: value = fabsf(a); break;
            case SIGN: value = float(a > 0.0f) - float(a < 0.0f); break;
            case COS_TURNS: value = cospif(2.0f * a); break;
            case IS_FINITE: value = float(fabsf(a) < INFINITY); break;
            case ADD: value = a + b; break;
            case SUB: value = a - b; break;
            case MUL: value = a * b; break;
            case DIV: value = a / b; break;
            case GATE: value = gate(a, b, step.slope); break;
            case SELECT: value = a > 0.0f ? b : read(step.operand[2]); break;
        }
        slots[step.slot * THREADS] = value;
    }
    return value;
}

// Shared memory: THREADS / WARP floats for sums, then the slots.
HC_DEVICE void run_map(const Task& task) {
    const Op& op = task.op;
    const u32 team = op.team, results = task.count(), terms = op.summed[0] * op.summed[1] * op.summed[2];
    float* const slots = shared_memory() + THREADS / WARP + threadIdx.x;
    for (u32 result = task.first_thread() / team; result < results; result += task.all_threads() / team) {
        const Index at = index_of(result, op.shape);
        float total = 0.0f;
        for (u32 term = threadIdx.x % team; term < terms; term += team) {
            const Index shift = terms == 1 ? Index{0, 0, 0} : index_of(term, op.summed);
            total += evaluate(task, {at.group + shift.group, at.row + shift.row, at.column + shift.column}, slots);
        }
        total = team_sum(total, team, shared_memory());
        if (threadIdx.x % team == 0) task.matrix(0, at.group)(at.row, at.column) = total;
    }
}
