// The parts of CUDA C++ that the kernels use, for an ordinary compiler. threads.h runs them.
#pragma once
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "threads.h"

#define __global__
#define __launch_bounds__(threads, resident)
#define HC_DEVICE inline
// The line tells barriers apart, so that threads waiting at different ones are caught.
#define __syncthreads() emulator::wait(emulator::AT_BLOCK_BARRIER, __LINE__)
#define __syncthreads_and(condition) emulator::all_agree(condition, __LINE__)
#define __syncwarp() emulator::wait(emulator::AT_WARP_BARRIER, __LINE__)
#define __shfl_xor_sync(mask, value, distance) \
    emulator::shuffle(mask, value, thread_number() ^ (distance), WARP, __LINE__)
#define __shfl_sync(mask, value, lane, width) emulator::shuffle(mask, value, lane, width, __LINE__)
#define __reduce_max_sync(mask, value) emulator::largest(mask, value, __LINE__)

using std::max;
using std::min;

struct alignas(16) uint4 {
    u32 x, y, z, w;
};

inline u32 thread_number() { return emulator::block->current; }
inline float* shared_memory() { return reinterpret_cast<float*>(emulator::block->shared.start); }
inline float __uint_as_float(u32 bits) { return __builtin_bit_cast(float, bits); }
inline u32 __float_as_uint(float value) { return __builtin_bit_cast(u32, value); }
inline u32 __float2uint_rz(float value) { return value >= 0x1p32f ? ~0u : value > 0.0f ? u32(value) : 0; }
inline u32 __umulhi(u32 a, u32 b) { return u64(a) * b >> 32; }
inline float __frcp_rn(float value) { return 1.0f / value; }
inline float cospif(float x) { return float(std::cos(M_PI * x)); }

// Only one thread runs at a time, so counting needs no care.
inline u32 atomicAdd(u32* counter, u32 amount) { return (*counter += amount) - amount; }
inline u32 read_count(const u32* counter) { return *counter; }
inline void count_up(u32* counter) { ++*counter; }
inline u64 nanoseconds() { return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1); }

// The target is NaN from the start of a copy, and has its numbers only once the thread has waited for them.
inline void start_copy(float* to, const float* from, u32 count, u32 width) {
    if ((uintptr_t(to) | uintptr_t(from)) % (4 * width) != 0 || count > width) emulator::fail("a copy is not aligned");
    std::fill_n(to, width, NAN);
    emulator::thread().copies.push_back({to, from, count, width, emulator::thread().batches});
}
inline void start_copy_of_four(float* to, const float* from, u32 count) { start_copy(to, from, count, 4); }
inline void start_copy_of_one(float* to, const float* from, u32 count) { start_copy(to, from, count, 1); }
inline void close_batch_of_copies() { emulator::thread().batches++; }
template <u32 LATEST>
void await_copies() {
    auto& copies = emulator::thread().copies;
    auto copy = copies.begin();
    for (; copy != copies.end() && copy->batch + LATEST < emulator::thread().batches; copy++) {
        for (u32 i = 0; i < copy->width; i++) copy->to[i] = i < copy->count ? copy->from[i] : 0.0f;
    }
    copies.erase(copies.begin(), copy);
}

// To the nearest; ties go away from zero in TF32, and to even in bf16.
inline u32 round_to_tf32(float value) {
    return (std::isnan(value) ? 0x7fffffff : __float_as_uint(value) + 0x1000) & 0xffffe000;
}
inline u32 round_to_bf16(float value) {
    const u32 bits = __float_as_uint(value);
    return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
inline u32 round_to_bf16_pair(float low, float high) { return round_to_bf16(high) << 16 | round_to_bf16(low); }

// The fragments of mma.m16n8k8 and mma.m16n8k16, as the PTX manual lays them out. `dot` multiplies two registers.
template <class Dot>
void multiply_add(float (&sums)[4], const u32 (&a)[4], const u32 (&b)[2], Dot dot) {
    const emulator::Offer* const offers = emulator::exchange({a[0], a[1], a[2], a[3], b[0], b[1]}, __LINE__);
    const u32 lane = thread_number() % WARP;
    for (u32 part = 0; part < 4; part++) {
        const emulator::Offer *const row = offers + lane / 4 * 4, *const column =
                                                                      offers + (lane % 4 * 2 + part % 2) * 4;
        double sum = sums[part];
        for (u32 k = 0; k < 8; k++) sum += dot(row[k % 4][part / 2 + k / 4 * 2], column[k % 4][4 + k / 4]);
        // The tensor cores round toward zero.
        sums[part] = float(__builtin_bit_cast(double, __builtin_bit_cast(u64, sum) & ~u64(0) << 29));
    }
}
inline void multiply_add_tf32(float (&sums)[4], const u32 (&a)[4], const u32 (&b)[2]) {
    multiply_add(sums, a, b,
                 [](u32 a, u32 b) { return __uint_as_float(a & 0xffffe000) * __uint_as_float(b & 0xffffe000); });
}
inline void multiply_add_bf16(float (&sums)[4], const u32 (&a)[4], const u32 (&b)[2]) {
    multiply_add(sums, a, b, [](u32 a, u32 b) {
        return __uint_as_float(a << 16) * __uint_as_float(b << 16) +
               __uint_as_float(a & 0xffff0000) * __uint_as_float(b & 0xffff0000);
    });
}
