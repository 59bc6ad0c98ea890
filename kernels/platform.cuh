// What the kernels need of CUDA, including all their inline PTX. The emulator supplies the same names to an ordinary
// C++ compiler.
#pragma once

using u8 = unsigned char;
using u32 = unsigned;
using u64 = unsigned long long;

constexpr u32 THREADS = 256;
constexpr u32 WARP = 32;
constexpr u32 ALL_LANES = 0xffffffffu;

#ifdef HC_EMULATE
#include "emulator/cuda.h"
#else
#define HC_DEVICE __device__ __forceinline__

// The compiler would compute everything that follows from threadIdx once, ahead of all tasks, and run out of registers
// to keep it in. It cannot move this.
HC_DEVICE u32 thread_number() {
    u32 number;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(number));
    __builtin_assume(number < THREADS);
    return number;
}

HC_DEVICE float* shared_memory() {
    extern __shared__ __align__(128) float memory[];
    return memory;
}

// These start a copy to shared memory of `count` numbers, followed by zeros up to four numbers or one.
HC_DEVICE void start_copy_of_four(float* to, const float* from, u32 count) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(u32(__cvta_generic_to_shared(to))), "l"(from),
                 "r"(4 * count)
                 : "memory");
}
HC_DEVICE void start_copy_of_one(float* to, const float* from, u32 count) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(u32(__cvta_generic_to_shared(to))), "l"(from),
                 "r"(4 * count)
                 : "memory");
}
HC_DEVICE void close_batch_of_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }
// Waits for this thread's closed batches, except for the LATEST ones.
template <u32 LATEST>
HC_DEVICE void await_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(LATEST) : "memory");
}

// A block that reads a count also sees everything that the counting blocks wrote before they counted.
HC_DEVICE u32 read_count(const u32* counter) {
    u32 count;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
    return count;
}
HC_DEVICE void count_up(u32* counter) {
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
}

HC_DEVICE u64 nanoseconds() {
    u64 time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

HC_DEVICE u32 round_to_tf32(float value) {
    u32 bits;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    return bits;
}
HC_DEVICE u32 round_to_bf16_pair(float low, float high) {
    u32 bits;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}

// A warp adds a product to 16 by 8 sums on the tensor cores. The depth is 8 in TF32, and 16 in bf16.
#define HC_MULTIPLY_ADD(name, shape, type)                                         \
    HC_DEVICE void name(float (&sums)[4], const u32(&a)[4], const u32(&b)[2]) {    \
        asm("mma.sync.aligned." shape ".row.col.f32." type "." type                \
            ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));   \
    }
HC_MULTIPLY_ADD(multiply_add_tf32, "m16n8k8", "tf32")
HC_MULTIPLY_ADD(multiply_add_bf16, "m16n8k16", "bf16")
#endif
