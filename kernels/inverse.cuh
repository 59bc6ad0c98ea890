// Gauss-Jordan elimination with partial pivoting. Views: the inverses, the matrices, and each ln |det|.
// A singular matrix gives NaN, by the test of crates/engine/src/linalg/kernels/inverse.rs, whose bound is
// parameter 0.
//
// Registers cannot be indexed, so no rows are ever exchanged. If step k pivots on row p(k), then entry j of that row
// ends as entry (k, p(j)) of the inverse. A pivot's row is divided by the pivot only at the end. Neighbouring
// lanes hold neighbouring rows, so the host hands over the transposes of row-major matrices.
#pragma once
#include "table.cuh"

enum InvertFlag : u32 { HAS_LOG_DET = 1 };

// What to add to every result: zero, or NaN.
HC_DEVICE float verdict(const Task& task, float sensitivity) {
    return sensitivity < __uint_as_float(task.parameter[0]) ? 0.0f : NAN;
}

// Orders the candidates for a pivot by size. The row takes the place of the last bits, which do not matter.
template <u32 ROWS>
HC_DEVICE u32 pivot_key(float entry, u32 row, bool is_free) {
    return is_free ? 0x80000000u | (__float_as_uint(entry) & ~(ROWS - 1)) | row : 0;
}

template <u32 LANES>
HC_DEVICE float sum_of_lanes(float value) {
#pragma unroll
    for (u32 distance = LANES / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

// The sum over the block, in a fixed order, for all its threads. `partial` has room for a number from each warp.
HC_DEVICE float sum_of_block(float value, float* partial) {
    value = sum_of_lanes<WARP>(value);
    if (thread_number() % WARP == 0) partial[thread_number() / WARP] = value;
    __syncthreads();
    value = 0.0f;
#pragma unroll
    for (u32 warp = 0; warp < THREADS / WARP; warp++) value += partial[warp];
    return value;
}

// N lanes for each matrix, with a row in the registers of each. Every step shifts the row by one place, so the pivot's
// column is always the first, and after n steps column j is in place N - n + j.
template <u32 N>
HC_DEVICE void invert_in_lanes(float* arena, const Task& task, u32 first_group) {
    const u32 n = task.shape[1], thread = thread_number(), row = thread % N, group = first_group + thread / N;
    if (first_group + thread / WARP * (WARP / N) >= task.shape[0]) return;
    const bool exists = row < n && group < task.shape[0];
    const Matrix a = task.view(1).matrix(arena, group), out = task.view(0).matrix(arena, group);
    float original[N], m[N], own_pivot = 1.0f;
#pragma unroll
    for (u32 j = 0; j < N; j++) m[j] = original[j] = exists && j < n ? a(row, j) : 0.0f;
    // The step at which this row was the pivot's, and the pivot's row at step `row`.
    u32 own_step = N, chosen = 0;
#pragma unroll 1
    for (u32 k = 0; k < n; k++) {
        u32 key = pivot_key<N>(m[0], row, row < n && own_step == N);
        if (N == WARP) {
            key = __reduce_max_sync(ALL_LANES, key);
        } else {
#pragma unroll
            for (u32 distance = N / 2; distance > 0; distance /= 2)
                key = max(key, __shfl_xor_sync(ALL_LANES, key, distance));
        }
        const u32 best = key % N;
        const float pivot = __shfl_sync(ALL_LANES, m[0], best, N);
        const float factor = row == best ? 0.0f : -m[0] * __frcp_rn(pivot);
        if (row == best) own_step = k, own_pivot = pivot;
        if (row == k) chosen = best;
#pragma unroll
        for (u32 j = 1; j < N; j++) m[j - 1] = fmaf(factor, __shfl_sync(ALL_LANES, m[j], best, N), m[j]);
        m[N - 1] = row == best ? 1.0f : factor;
    }

    // The inverse is put in order in shared memory, so that it leaves in whole columns.
    const Matrix ordered = {scratch() + thread / N * N * (N + 1), N + 1, 1};
    const float scale = __frcp_rn(own_pivot);
#pragma unroll
    for (u32 j = 0; j < N; j++) {
        const u32 column = __shfl_sync(ALL_LANES, chosen, j + n, N);
        if (exists && j + n >= N) ordered(own_step, column) = m[j] * scale;
    }
    __syncwarp();
    float sensitivity = 0.0f;
#pragma unroll
    for (u32 j = 0; j < N; j++) sensitivity += exists && j < n ? fabsf(original[j] * ordered(j, row)) : 0.0f;
    const float poison = verdict(task, sum_of_lanes<N>(sensitivity));
#pragma unroll 4
    for (u32 j = 0; exists && j < n; j++) out(row, j) = ordered(row, j) + poison;
    if (task.flags & HAS_LOG_DET) {
        const float log_det = sum_of_lanes<N>(logf(fabsf(own_pivot)));
        if (exists && row == 0) *task.view(2).at(arena, {group, 0, 0}) = log_det + poison;
    }
}

// The block for each matrix, in registers: a lane has every 32nd row, and a warp every 8th column. At each step the
// warp with the pivot's column publishes the factors, so one barrier is enough.
template <u32 ROWS>
HC_DEVICE void invert_in_block(float* arena, const Task& task, u32 group) {
    constexpr u32 WARPS = THREADS / WARP, N = ROWS * WARP, COLUMNS = N / WARPS, KEY_ROWS = 128;
    const u32 n = task.shape[1], lane = thread_number() % WARP, warp = thread_number() / WARP,
              rounds = (n + WARPS - 1) / WARPS;
    // This warp's part of the pivot's row; the factors of even and of odd steps; each step's pivot and its row; and
    // each row's step.
    float* const line = scratch() + warp * COLUMNS;
    float *const factors = scratch() + N, *const pivots = factors + 2 * N, *const partial = pivots + N;
    u32 *const chosen = reinterpret_cast<u32*>(partial + 2 * WARPS), *const step_of = chosen + N;

    const Matrix a = task.view(1).matrix(arena, group), out = task.view(0).matrix(arena, group);
    // The matrix comes in through shared memory, and the inverse is put in order there to leave in whole columns.
    const Matrix staged = {reinterpret_cast<float*>(step_of + N), N + 1, 1};
#pragma unroll 1
    for (u32 j = warp; j < N; j += WARPS) {
#pragma unroll
        for (u32 i = lane; i < lane + N; i += WARP) start_copy_of_one(&staged(i, j), &a(i, j), i < n && j < n);
    }
    close_batch_of_copies();
    await_copies<0>();
    float m[ROWS][COLUMNS];
    u32 free_rows = 0;
#pragma unroll
    for (u32 i = 0; i < ROWS; i++) {
        free_rows |= u32(lane + i * WARP < n) << i;
#pragma unroll
        for (u32 j = 0; j < COLUMNS; j++) m[i][j] = (&staged(lane, warp))[i * WARP * (N + 1) + j * WARPS];
    }
#pragma unroll 1
    for (u32 round = 0; round < rounds; round++) {
        // The column in which this warp will find a pivot is worked on in a copy, whose place is known.
        float column[ROWS] = {};
#pragma unroll
        for (u32 at = 0; at < ROWS * COLUMNS; at++)
            column[at % ROWS] = at / ROWS == round ? m[at % ROWS][at / ROWS] : column[at % ROWS];
#pragma unroll 1
        for (u32 k = round * WARPS; k < min(n, (round + 1) * WARPS); k++) {
            float* const published = factors + k % 2 * N + lane;
            const bool leads = k % WARPS == warp;
            if (leads) {
                u32 key = 0;
                float candidate = 0.0f;
#pragma unroll
                for (u32 i = 0; i < ROWS; i++) {
                    const u32 other = pivot_key<KEY_ROWS>(column[i], lane + i * WARP, free_rows >> i & 1);
                    if (other > key) key = other, candidate = column[i];
                }
                const u32 best = __reduce_max_sync(ALL_LANES, key) % KEY_ROWS;
                const float reciprocal = __shfl_sync(ALL_LANES, __frcp_rn(candidate), best % WARP, WARP);
#pragma unroll
                for (u32 i = 0; i < ROWS; i++)
                    published[i * WARP] = lane + i * WARP == best ? 0.0f : -column[i] * reciprocal;
                if (lane == best % WARP) pivots[k] = candidate, chosen[k] = best, step_of[best] = k;
            }
            __syncthreads();
            const u32 best = chosen[k];
            float factor[ROWS];
#pragma unroll
            for (u32 i = 0; i < ROWS; i++) factor[i] = published[i * WARP];
#pragma unroll
            for (u32 i = 0; i < ROWS; i++) {
                if (lane + i * WARP != best) continue;
                free_rows &= ~(1u << i);
#pragma unroll
                for (u32 j = 0; j < COLUMNS; j += 4)
                    Packet<4>::at(line + j) = {{m[i][j], m[i][j + 1], m[i][j + 2], m[i][j + 3]}};
                line[round] = column[i];
            }
            __syncwarp();
#pragma unroll
            for (u32 first = 0; first < COLUMNS; first += 4) {
                const Packet<4> entries = Packet<4>::at(line + first);
#pragma unroll
                for (u32 at = 0; at < 4 * ROWS; at++)
                    m[at / 4][first + at % 4] = fmaf(factor[at / 4], entries.entry[at % 4], m[at / 4][first + at % 4]);
            }
#pragma unroll
            for (u32 i = 0; i < ROWS; i++) {
                column[i] = !leads                    ? fmaf(factor[i], line[round], column[i])
                            : lane + i * WARP == best ? 1.0f
                                                      : factor[i];
            }
        }
#pragma unroll
        for (u32 at = 0; at < ROWS * COLUMNS; at++) {
            if (at / ROWS == round) m[at % ROWS][at / ROWS] = column[at % ROWS];
        }
    }

#pragma unroll
    for (u32 i = 0; i < ROWS; i++) {
        if (lane + i * WARP >= n) break;
        const u32 k = step_of[lane + i * WARP];
        const float scale = __frcp_rn(pivots[k]);
#pragma unroll
        for (u32 j = 0; j < COLUMNS; j++) {
            const u32 column = warp + j * WARPS;
            if (column < n) staged(k, chosen[column]) = m[i][j] * scale;
        }
    }
    __syncthreads();
    const auto for_each_place = [&](auto visit) {
#pragma unroll 4
        for (u32 j = warp; j < n; j += WARPS) {
#pragma unroll
            for (u32 i = 0; i < ROWS; i++) visit(min(lane + i * WARP, n - 1), j, lane + i * WARP < n);
        }
    };
    float sensitivity = 0.0f;
    for_each_place([&](u32 i, u32 j, bool exists) {
        const float term = fabsf(a(i, j) * staged(j, i));
        sensitivity += exists ? term : 0.0f;
    });
    const float poison = verdict(task, sum_of_block(sensitivity, partial));
    for_each_place([&](u32 i, u32 j, bool exists) {
        if (exists) out(i, j) = staged(i, j) + poison;
    });
    const float log_det =
        sum_of_block(thread_number() < n ? logf(fabsf(pivots[thread_number()])) : 0.0f, partial + WARPS);
    if (thread_number() == 0 && task.flags & HAS_LOG_DET) *task.view(2).at(arena, {group, 0, 0}) = log_det + poison;
}

// The first of the largest entries of column k, from the diagonal down. Each warp finds it for itself.
HC_DEVICE u32 pivot_row(Matrix m, u32 n, u32 k) {
    float largest = -1.0f;
    u32 best = k;
    for (u32 row = k + thread_number() % WARP; row < n; row += WARP) {
        if (fabsf(m(row, k)) > largest) largest = fabsf(m(row, k)), best = row;
    }
    for (u32 distance = WARP / 2; distance > 0; distance /= 2) {
        const float other = __shfl_xor_sync(ALL_LANES, largest, distance);
        const u32 row = __shfl_xor_sync(ALL_LANES, best, distance);
        if (other > largest || (other == largest && row < best)) largest = other, best = row;
    }
    return best;
}

// A matrix too large for registers is worked on in its result, where rows can be exchanged.
// Scratch: THREADS / WARP + 3 n floats.
HC_DEVICE void invert_in_memory(float* arena, const Task& task, u32 group) {
    const u32 n = task.shape[1];
    float *const factors = scratch() + THREADS / WARP, *const pivot_line = factors + n;
    u32* const chosen = reinterpret_cast<u32*>(pivot_line + n);
    const auto for_each_entry = [&](auto visit) {
        for (u32 i = thread_number() / WARP; i < n; i += THREADS / WARP) {
            for (u32 j = thread_number() % WARP; j < n; j += WARP) visit(i, j);
        }
    };

    const Matrix m = task.view(0).matrix(arena, group), a = task.view(1).matrix(arena, group);
    for_each_entry([&](u32 i, u32 j) { m(i, j) = a(i, j); });
    __syncthreads();
    float log_det = 0.0f;
    for (u32 k = 0; k < n; k++) {
        const u32 best = pivot_row(m, n, k);
        const float pivot = m(best, k), reciprocal = 1.0f / pivot;
        log_det += logf(fabsf(pivot));
        for (u32 i = thread_number(); i < n; i += THREADS) factors[i] = m(i == best ? k : i, k);
        if (thread_number() == 0) chosen[k] = best;
        __syncthreads();
        for (u32 j = thread_number(); j < n; j += THREADS) {
            pivot_line[j] = (j == k ? 1.0f : m(best, j)) * reciprocal;
            m(best, j) = m(k, j);
        }
        __syncthreads();
        // Several rows are loaded before any is stored, so that their loads overlap.
        constexpr u32 AT_ONCE = 16;
        for (u32 first = thread_number() / WARP * AT_ONCE; first < n; first += THREADS / WARP * AT_ONCE) {
            for (u32 j = thread_number() % WARP; j < n; j += WARP) {
                float old[AT_ONCE];
#pragma unroll
                for (u32 i = 0; i < AT_ONCE; i++) old[i] = first + i < n && j != k ? m(first + i, j) : 0.0f;
#pragma unroll
                for (u32 i = 0; i < AT_ONCE; i++) {
                    if (first + i < n)
                        m(first + i, j) =
                            first + i == k ? pivot_line[j] : fmaf(-factors[first + i], pivot_line[j], old[i]);
                }
            }
        }
        __syncthreads();
    }
    // Exchanging rows of the matrix has exchanged columns of its inverse.
    for (u32 i = thread_number(); i < n; i += THREADS) {
        for (u32 k = n; k-- > 0;) {
            const float entry = m(i, k);
            m(i, k) = m(i, chosen[k]), m(i, chosen[k]) = entry;
        }
    }
    __syncthreads();

    float sensitivity = 0.0f;
    for_each_entry([&](u32 i, u32 j) { sensitivity += fabsf(a(j, i) * m(i, j)); });
    const float poison = verdict(task, sum_of_block(sensitivity, scratch()));
    for_each_entry([&](u32 i, u32 j) { m(i, j) += poison; });
    if (thread_number() == 0 && task.flags & HAS_LOG_DET) *task.view(2).at(arena, {group, 0, 0}) = log_det + poison;
}

// The variant is the size that the matrices are padded to, or 0 for the largest.
HC_DEVICE void run_invert(float* arena, const Task& task) {
    for (u32 group = 0; group < task.shape[0];) {
        switch (task.variant) {
            case 4: invert_in_lanes<4>(arena, task, group), group += THREADS / 4; break;
            case 8: invert_in_lanes<8>(arena, task, group), group += THREADS / 8; break;
            case 16: invert_in_lanes<16>(arena, task, group), group += THREADS / 16; break;
            case 32: invert_in_lanes<32>(arena, task, group), group += THREADS / 32; break;
            case 64: invert_in_block<2>(arena, task, group++); break;
            case 96: invert_in_block<3>(arena, task, group++); break;
            case 128: invert_in_block<4>(arena, task, group++); break;
            default: invert_in_memory(arena, task, group++);
        }
    }
}
