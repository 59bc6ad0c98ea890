// What the kernels need of CUDA. The emulator supplies the same names to an ordinary C++ compiler.
#pragma once

#ifdef HC_EMULATE
#include "emulator/cuda.h"
#else
#include <cuda_bf16.h>
#include <mma.h>

#define HC_DEVICE __device__ __forceinline__

// All shared memory is dynamic; the host says how much each launch needs.
HC_DEVICE float* shared_memory() {
    extern __shared__ __align__(128) float memory[];
    return memory;
}
#endif

using u32 = unsigned;

constexpr u32 THREADS = 256;
constexpr u32 WARP = 32;
constexpr u32 ALL_LANES = 0xffffffffu;

// The sum over a team of 1, WARP or THREADS threads, in a fixed order, for all of them.
// A team of THREADS needs THREADS / WARP floats of `scratch`.
HC_DEVICE float team_sum(float value, u32 team, float* scratch) {
    if (team >= WARP) {
        for (u32 distance = WARP / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    if (team > WARP) {
        if (threadIdx.x % WARP == 0) scratch[threadIdx.x / WARP] = value;
        __syncthreads();
        value = 0.0f;
        for (u32 warp = 0; warp < THREADS / WARP; warp++) value += scratch[warp];
        __syncthreads();
    }
    return value;
}
