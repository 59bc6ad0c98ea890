// Gauss-Jordan elimination with partial pivoting. Views: the inverses, the matrices, and each ln |det|.
// A singular matrix gives NaN, by the test of src/linalg/kernels/inverse.rs, whose bound is parameter 0.
#pragma once
#include "table.cuh"

// What to add to every result: zero, or NaN.
HC_DEVICE float verdict(const Task& task, float sensitivity) {
    return sensitivity < __uint_as_float(task.op.parameter[0]) ? 0.0f : NAN;
}

HC_DEVICE void exchange_if(bool condition, float& a, float& b) {
    const float first = a;
    a = condition ? b : a, b = condition ? first : b;
}

// One thread a matrix, padded with the identity to N by N. Every index is a constant, so it stays in registers.
template <u32 N>
HC_DEVICE void invert_in_registers(const Task& task) {
    const u32 n = task.op.shape[1];
    for (u32 group = task.first_thread(); group < task.op.shape[0]; group += task.all_threads()) {
        const Matrix out = task.matrix(0, group), a = task.matrix(1, group);
        float m[N][N], log_det = 0.0f, sensitivity = 0.0f;
        u32 chosen[N];
#pragma unroll
        for (u32 at = 0; at < N * N; at++)
            m[at / N][at % N] = at / N < n && at % N < n ? a(at / N, at % N) : float(at / N == at % N);
#pragma unroll
        for (u32 k = 0; k < N; k++) {
            float largest = fabsf(m[k][k]);
            chosen[k] = k;
#pragma unroll
            for (u32 i = k + 1; i < N; i++) {
                if (fabsf(m[i][k]) > largest) largest = fabsf(m[i][k]), chosen[k] = i;
            }
#pragma unroll
            for (u32 at = (k + 1) * N; at < N * N; at++)
                exchange_if(chosen[k] == at / N, m[k][at % N], m[at / N][at % N]);
            const float reciprocal = 1.0f / m[k][k];
            log_det += logf(largest), m[k][k] = 1.0f;
#pragma unroll
            for (u32 j = 0; j < N; j++) m[k][j] *= reciprocal;
#pragma unroll
            for (u32 i = 0; i < N; i++) {
                if (i == k) continue;
                const float factor = -m[i][k];
                m[i][k] = 0.0f;
#pragma unroll
                for (u32 j = 0; j < N; j++) m[i][j] = fmaf(factor, m[k][j], m[i][j]);
            }
        }
        // Exchanging rows of the matrix has exchanged columns of its inverse.
#pragma unroll
        for (int k = N - 2; k >= 0; k--) {
#pragma unroll
            for (u32 at = (k + 1) * N; at < N * N; at++)
                exchange_if(chosen[k] == at / N, m[at % N][k], m[at % N][at / N]);
        }
#pragma unroll
        for (u32 at = 0; at < N * N; at++) {
            if (at / N < n && at % N < n) sensitivity += fabsf(a(at % N, at / N) * m[at / N][at % N]);
        }
        const float poison = verdict(task, sensitivity);
#pragma unroll
        for (u32 at = 0; at < N * N; at++) {
            if (at / N < n && at % N < n) out(at / N, at % N) = m[at / N][at % N] + poison;
        }
        if (task.op.flags & HAS_LOG_DET) task.matrix(2, group)(0, 0) = log_det + poison;
    }
}

template <u32 TEAM>
HC_DEVICE void sync_team() {
    if (TEAM == WARP)
        __syncwarp();
    else
        __syncthreads();
}

// The first of the largest entries of column k, from the diagonal down. Each warp finds it for itself.
HC_DEVICE u32 pivot_row(Matrix m, u32 n, u32 k) {
    float largest = -1.0f;
    u32 best = k;
    for (u32 row = k + threadIdx.x % WARP; row < n; row += WARP) {
        if (fabsf(m(row, k)) > largest) largest = fabsf(m(row, k)), best = row;
    }
    for (u32 distance = WARP / 2; distance > 0; distance /= 2) {
        const float other = __shfl_xor_sync(ALL_LANES, largest, distance);
        const u32 row = __shfl_xor_sync(ALL_LANES, best, distance);
        if (other > largest || (other == largest && row < best)) largest = other, best = row;
    }
    return best;
}

// A warp or a block for each matrix. It is held in shared memory if parameter 1 is its pitch there, or else in the
// result. Shared memory for each team: THREADS / WARP + n * (2 + pitch) floats.
template <u32 TEAM>
HC_DEVICE void invert_together(const Task& task) {
    const u32 n = task.op.shape[1], pitch = task.op.parameter[1], member = threadIdx.x % TEAM;
    float* const scratch = shared_memory() + threadIdx.x / TEAM * (THREADS / WARP + n * (2 + pitch));
    float *const factors = scratch + THREADS / WARP, *const chosen = factors + n;
    const auto for_each_entry = [&](auto visit) {
        for (u32 i = member / WARP; i < n; i += TEAM / WARP) {
            for (u32 j = member % WARP; j < n; j += WARP) visit(i, j);
        }
    };

    for (u32 group = task.first_thread() / TEAM; group < task.op.shape[0]; group += task.all_threads() / TEAM) {
        const Matrix out = task.matrix(0, group), a = task.matrix(1, group),
                     m = pitch > 0 ? Matrix{chosen + n, pitch, 1} : out;
        for_each_entry([&](u32 i, u32 j) { m(i, j) = a(i, j); });
        sync_team<TEAM>();
        float log_det = 0.0f;
        for (u32 k = 0; k < n; k++) {
            const u32 best = pivot_row(m, n, k);
            const float pivot = m(best, k), reciprocal = 1.0f / pivot;
            log_det += logf(fabsf(pivot));
            for (u32 i = member; i < n; i += TEAM) factors[i] = m(i == best ? k : i, k);
            if (member == 0) chosen[k] = float(best);
            sync_team<TEAM>();
            for (u32 j = member; j < n; j += TEAM) {
                const float risen = j == k ? 1.0f : m(best, j);
                m(best, j) = m(k, j);
                m(k, j) = risen * reciprocal;
            }
            sync_team<TEAM>();
            for_each_entry([&](u32 i, u32 j) {
                if (i != k) m(i, j) = fmaf(-factors[i], m(k, j), j == k ? 0.0f : m(i, j));
            });
            sync_team<TEAM>();
        }
        for (u32 i = member; i < n; i += TEAM) {
            for (u32 k = n; k-- > 0;) exchange_if(true, m(i, k), m(i, u32(chosen[k])));
        }
        sync_team<TEAM>();

        float sensitivity = 0.0f;
        for_each_entry([&](u32 i, u32 j) { sensitivity += fabsf(a(j, i) * m(i, j)); });
        const float poison = verdict(task, team_sum(sensitivity, TEAM, scratch));
        for_each_entry([&](u32 i, u32 j) { out(i, j) = m(i, j) + poison; });
        if (member == 0 && task.op.flags & HAS_LOG_DET) task.matrix(2, group)(0, 0) = log_det + poison;
    }
}

HC_DEVICE void run_invert(const Task& task) {
    if (task.op.team == THREADS) return invert_together<THREADS>(task);
    if (task.op.team == WARP) return invert_together<WARP>(task);
    if (task.op.shape[1] > 4) return invert_in_registers<8>(task);
    invert_in_registers<4>(task);
}
