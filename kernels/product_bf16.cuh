// A product on tensor cores: operands rounded to bf16 on their way into shared memory, sums in f32.
#pragma once
#include "product.cuh"

// Tiles of 64 by 64. Each of the 8 warps has two fragments of 16 by 16, side by side.
// Shared memory: 64 * 68 floats for the sums, which first hold the two strips.
HC_DEVICE void run_bf16_product(const Task& task) {
    using namespace nvcuda;
    // Fragments must start on 32 bytes, and their lines lie a multiple of 16 bytes apart.
    constexpr u32 TILE = 64, DEPTH = 32, PITCH = DEPTH + 8, SUMS_PITCH = TILE + 4;
    __nv_bfloat16 *const left = reinterpret_cast<__nv_bfloat16*>(shared_memory()), *const right = left + TILE * PITCH;
    const u32 warp_row = threadIdx.x / WARP / 2 * 16, warp_column = threadIdx.x / WARP % 2 * 32,
              depth = task.op.summed[0];

    for_each_tile(task, [&](Index corner) {
        const u32 rows = task.op.shape[1] - corner.row, columns = task.op.shape[2] - corner.column;
        Strip<TILE, DEPTH> from_a(task.matrix(LEFT, corner.group).corner(corner.row, 0), rows, depth);
        Strip<TILE, DEPTH> from_b(transposed(task.matrix(RIGHT, corner.group).corner(0, corner.column)), columns,
                                  depth);
        from_a.fetch(0), from_b.fetch(0);
        wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[2];
        wmma::fill_fragment(sums[0], 0.0f), wmma::fill_fragment(sums[1], 0.0f);

        for (u32 first = 0; first < depth; first += DEPTH) {
            from_a.deposit([&](u32 line, u32 k, float value) { left[line * PITCH + k] = __float2bfloat16(value); });
            from_b.deposit([&](u32 line, u32 k, float value) { right[line * PITCH + k] = __float2bfloat16(value); });
            __syncthreads();
            from_a.fetch(first + DEPTH), from_b.fetch(first + DEPTH);
#pragma unroll
            for (u32 k = 0; k < DEPTH; k += 16) {
                wmma::fragment<wmma::matrix_a, 16, 16, 16, __nv_bfloat16, wmma::row_major> a;
                wmma::fragment<wmma::matrix_b, 16, 16, 16, __nv_bfloat16, wmma::col_major> b;
                wmma::load_matrix_sync(a, left + warp_row * PITCH + k, PITCH);
#pragma unroll
                for (u32 half = 0; half < 2; half++) {
                    wmma::load_matrix_sync(b, right + (warp_column + 16 * half) * PITCH + k, PITCH);
                    wmma::mma_sync(sums[half], a, b, sums[half]);
                }
            }
            __syncthreads();
        }

        // Which lane holds which sum is unspecified, so the epilogue reads them back from shared memory.
        float* const own = shared_memory() + warp_row * SUMS_PITCH + warp_column;
        wmma::store_matrix_sync(own, sums[0], SUMS_PITCH, wmma::mem_row_major);
        wmma::store_matrix_sync(own + 16, sums[1], SUMS_PITCH, wmma::mem_row_major);
        __syncthreads();
        const Epilogue epilogue(task, corner.group);
        for (u32 at = threadIdx.x; at < TILE * TILE; at += THREADS) {
            const u32 row = at / TILE, column = at % TILE;
            if (row < rows && column < columns) {
                epilogue.store(corner.row + row, corner.column + column, shared_memory()[row * SUMS_PITCH + column]);
            }
        }
        __syncthreads();
    });
}
