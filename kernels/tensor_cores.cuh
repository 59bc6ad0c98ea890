// Strips of a product's operands in shared memory, and a warp's work on them.
#pragma once
#include "table.cuh"

enum Precision : u32 { F32, BF16, TF32 };

// A strip holds STRIP_DEPTH entries of each line of a tile, which is a row of the left operand or a column of the
// right. It is made of cells of 8 lines by 4 entries. A cell keeps the order that the operand has in memory, so it is
// filled by wide copies and is read without bank conflicts, transposed or not. The gaps spread the copies over the
// banks.
constexpr u32 STRIP_DEPTH = 32, CELL_PITCH = 36, EIGHT_LINES_PITCH = 8 * CELL_PITCH + 8;

// Starts to copy the strip of an operand that begins at `corner`, which is a group, a line and an entry. The view is
// [groups, lines, depth] or else transposed, so that its last axis is the one to copy along. Entries past the depth
// become zeros. Lines past the end may stay as they are, since their sums are never used.
HC_DEVICE void start_strip(float* arena, const View& view, bool along_depth, Index corner, u32 lines, u32 depth,
                           float* strip) {
    const u32 thread = thread_number(), across = thread / 8, along = thread % 8 * 4;
    const u32 line = along_depth ? across : along, entry = along_depth ? along : across;
    float* target = strip + line / 8 * EIGHT_LINES_PITCH + entry / 4 * CELL_PITCH +
                    (along_depth ? line % 8 * 4 : entry % 4 * 8 + line % 8);
    const u32 row = corner.row + line, column = corner.column + entry, entries = count_before<4>(column, depth);
    const float* source =
        view.at(arena, along_depth ? Index{corner.group, row, column} : Index{corner.group, column, row});
    const u32 stride = view.stride[2], line_stride = along_depth ? view.stride[1] : stride;
    const bool is_wide = view.access == WIDE;
#pragma unroll 1
    for (u32 at = line; at < lines; at += 32, source += 32 * line_stride, target += 4 * EIGHT_LINES_PITCH) {
        const u32 count = along_depth || entries == 0 ? entries : min(4u, lines - at);
        if (is_wide) {
            start_copy_of_four(target, source, count);
        } else {
#pragma unroll
            for (u32 i = 0; i < 4; i++) start_copy_of_one(target + i, source + i * stride, i < count);
        }
    }
}

// Where in a cell a lane finds the entry that the tensor cores expect from it.
HC_DEVICE u32 place_in_cell(bool along_depth) {
    const u32 lane = thread_number() % WARP;
    return along_depth ? lane : lane % 4 * 8 + lane / 4;
}

// A number as the sum of its nearest TF32 number and a remainder. A NaN survives in the remainder.
HC_DEVICE void split(float value, u32& high, u32& low) {
    high = (__float_as_uint(value) + 0x1000) & 0xffffe000;
    low = __float_as_uint(value - __uint_as_float(high));
}

// A warp's sums: DOWN by ACROSS fragments of 16 by 8. `a` and `b` point at this lane's entry in the warp's first cell.
template <u32 DOWN, u32 ACROSS>
struct WarpTile {
    float sums[DOWN][ACROSS][4];

    HC_DEVICE static float left(const float* a, u32 fragment, u32 part, u32 cell) {
        return a[(2 * fragment + part % 2) * EIGHT_LINES_PITCH + cell * CELL_PITCH];
    }
    HC_DEVICE static float right(const float* b, u32 fragment, u32 cell) {
        return b[fragment * EIGHT_LINES_PITCH + cell * CELL_PITCH];
    }

    // The four TF32 products of the parts have the accuracy of f32. The smallest is often left out, but in a square it
    // is always positive, and a high power magnifies that. The tensor cores round sums toward zero, which would add up
    // over a long depth, so they only sum 8 terms and the ordinary adder does the rest.
    HC_DEVICE void add_8_in_f32(const float* a, const float* b) {
        u32 b_high[ACROSS][2], b_low[ACROSS][2];
#pragma unroll
        for (u32 at = 0; at < 2 * ACROSS; at++)
            split(right(b, at / 2, at % 2), b_high[at / 2][at % 2], b_low[at / 2][at % 2]);
#pragma unroll
        for (u32 i = 0; i < DOWN; i++) {
            u32 a_high[4], a_low[4];
#pragma unroll
            for (u32 part = 0; part < 4; part++) split(left(a, i, part, part / 2), a_high[part], a_low[part]);
#pragma unroll
            for (u32 j = 0; j < ACROSS; j++) {
                float terms[4] = {};
                multiply_add_tf32(terms, a_low, b_low[j]);
                multiply_add_tf32(terms, a_low, b_high[j]);
                multiply_add_tf32(terms, a_high, b_low[j]);
                multiply_add_tf32(terms, a_high, b_high[j]);
#pragma unroll
                for (u32 part = 0; part < 4; part++) sums[i][j][part] += terms[part];
            }
        }
    }

    // 8 entries in TF32, or 16 in bf16. Their order does not matter, as long as both operands have the same.
    template <Precision PRECISION>
    HC_DEVICE void add_rounded(const float* a, const float* b) {
        const auto rounded = [](auto entry, u32 half) {
            return PRECISION == TF32 ? round_to_tf32(entry(half))
                                     : round_to_bf16_pair(entry(2 * half), entry(2 * half + 1));
        };
        u32 b_parts[ACROSS][2];
#pragma unroll
        for (u32 at = 0; at < 2 * ACROSS; at++)
            b_parts[at / 2][at % 2] = rounded([&](u32 cell) { return right(b, at / 2, cell); }, at % 2);
#pragma unroll
        for (u32 i = 0; i < DOWN; i++) {
            u32 a_parts[4];
#pragma unroll
            for (u32 part = 0; part < 4; part++)
                a_parts[part] = rounded([&](u32 cell) { return left(a, i, part, cell); }, part / 2);
#pragma unroll
            for (u32 j = 0; j < ACROSS; j++) {
                if (PRECISION == TF32)
                    multiply_add_tf32(sums[i][j], a_parts, b_parts[j]);
                else
                    multiply_add_bf16(sums[i][j], a_parts, b_parts[j]);
            }
        }
    }

    // Adds one strip, of which the first `depth` entries can differ from zero.
    HC_DEVICE void add_strip(Precision precision, const float* a, const float* b, u32 depth) {
        const auto in_steps_of = [&](u32 entries, auto add) {
            // A small tile has too little work in one step to hide its loads, and registers to spare for the next.
            if (DOWN * ACROSS <= 4 && depth > STRIP_DEPTH / 2) {
#pragma unroll
                for (u32 at = 0; at < STRIP_DEPTH; at += entries) add(a + at / 4 * CELL_PITCH, b + at / 4 * CELL_PITCH);
            } else {
#pragma unroll 1
                for (u32 at = 0; at < depth; at += entries) add(a + at / 4 * CELL_PITCH, b + at / 4 * CELL_PITCH);
            }
        };
        if (precision == F32) return in_steps_of(8, [&](const float* a, const float* b) { add_8_in_f32(a, b); });
        if (precision == TF32) return in_steps_of(8, [&](const float* a, const float* b) { add_rounded<TF32>(a, b); });
        in_steps_of(16, [&](const float* a, const float* b) { add_rounded<BF16>(a, b); });
    }

    HC_DEVICE void write(float* corner, u32 pitch) const {
        const u32 lane = thread_number() % WARP;
        float* const own = corner + lane / 4 * pitch + lane % 4 * 2;
#pragma unroll
        for (u32 eighth = 0; eighth < 2 * DOWN; eighth++) {
#pragma unroll
            for (u32 j = 0; j < ACROSS; j++) {
                const float* const pair = sums[eighth / 2][j] + eighth % 2 * 2;
                Packet<2>::at(own + 8 * eighth * pitch + 8 * j) = {{pair[0], pair[1]}};
            }
        }
    }
};
