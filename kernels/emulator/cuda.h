// The parts of CUDA C++ that the kernels use, for an ordinary compiler. threads.h runs them.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "threads.h"

#define __global__
#define __launch_bounds__(threads, resident)
#define HC_DEVICE inline
#define threadIdx (emulator::Position{emulator::block->current})
#define blockIdx (emulator::Position{emulator::block->number})
// The line tells barriers apart, so that threads waiting at different ones are caught.
#define __syncthreads() emulator::wait(emulator::AT_BLOCK_BARRIER, __LINE__)
#define __syncwarp() emulator::wait(emulator::AT_WARP_BARRIER, __LINE__)
#define __shfl_xor_sync(mask, value, distance) emulator::shuffle(mask, value, distance, __LINE__)

using std::min;

inline float* shared_memory() { return emulator::block->shared; }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float2uint_rz(float value) { return value >= 0x1p32f ? ~0u : value > 0.0f ? unsigned(value) : 0; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline float cospif(float x) { return float(std::cos(M_PI * x)); }

struct __attribute__((may_alias)) __nv_bfloat16 {
    uint16_t bits;
    operator float() const { return __uint_as_float(unsigned(bits) << 16); }
};

// To the nearest, ties to even.
inline __nv_bfloat16 __float2bfloat16(float value) {
    const unsigned bits = __builtin_bit_cast(unsigned, value);
    return {uint16_t(std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
}

// The real layout of a fragment is unspecified, and the kernels never look inside one. Here lane 0 holds all of it.
namespace nvcuda::wmma {
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major };

template <class Use, int M, int N, int K, class Element, class Layout = void>
struct fragment {
    float entry[16][16];
};

inline bool holds_fragments(int line) {
    emulator::wait(emulator::AT_WARP_BARRIER, line);
    return threadIdx.x % 32 == 0;
}

inline void require_alignment(const void* start, unsigned pitch_in_bytes) {
    if (uintptr_t(start) % 32 != 0 || pitch_in_bytes % 16 != 0) emulator::fail("a fragment is not aligned");
}

template <class Fragment>
void fill_fragment(Fragment& fragment, float value) {
    std::fill_n(&fragment.entry[0][0], 256, value);
}

template <class Use, class Layout>
void load_matrix_sync(fragment<Use, 16, 16, 16, __nv_bfloat16, Layout>& to, const __nv_bfloat16* from, unsigned pitch) {
    require_alignment(from, 2 * pitch);
    if (!holds_fragments(__LINE__)) return;
    for (unsigned i = 0; i < 16; i++) {
        for (unsigned j = 0; j < 16; j++)
            to.entry[i][j] = std::is_same_v<Layout, row_major> ? from[i * pitch + j] : from[j * pitch + i];
    }
}

template <class Sums, class A, class B>
void mma_sync(Sums& out, const A& a, const B& b, const Sums& start) {
    if (!holds_fragments(__LINE__)) return;
    out = start;
    for (unsigned i = 0; i < 16; i++) {
        for (unsigned k = 0; k < 16; k++) {
            for (unsigned j = 0; j < 16; j++) out.entry[i][j] += a.entry[i][k] * b.entry[k][j];
        }
    }
}

template <class Sums>
void store_matrix_sync(float* to, const Sums& from, unsigned pitch, layout_t) {
    require_alignment(to, 4 * pitch);
    if (!holds_fragments(__LINE__)) return;
    for (unsigned i = 0; i < 16; i++) std::copy_n(from.entry[i], 16, to + i * pitch);
}
}  // namespace nvcuda::wmma
