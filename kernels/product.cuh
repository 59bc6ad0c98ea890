// out = gate(a b + scale * term), in each group. Parameter 0 is the gate's slope.
#pragma once
#include "table.cuh"

enum ProductView : u32 { OUT, LEFT, RIGHT, SCALE, TERM, TESTED };

// What follows the sum, for one group.
struct Epilogue {
    u32 flags;
    float slope;
    Matrix out, scale, term, tested;

    HC_DEVICE Epilogue(const Task& task, u32 group)
        : flags(task.op.flags),
          slope(__uint_as_float(task.op.parameter[0])),
          out(task.matrix(OUT, group)),
          scale(task.matrix(SCALE, group)),
          term(task.matrix(TERM, group)),
          tested(task.matrix(TESTED, group)) {}

    HC_DEVICE float store(u32 row, u32 column, float sum) const {
        if (flags & (HAS_SCALE | HAS_TERM)) {
            sum += (flags & HAS_SCALE ? scale(row, 0) : 1.0f) * (flags & HAS_TERM ? term(row, column) : 1.0f);
        }
        if (flags & HAS_GATE) sum = gate(sum, flags & HAS_SIGN ? tested(row, column) : sum, slope);
        return out(row, column) = sum;
    }
};

// A thread or a warp for each entry: for tiny matrices, and for thin results of long sums.
HC_DEVICE void run_direct_product(const Task& task) {
    const Op& op = task.op;
    const u32 team = op.team, groups_last[3] = {op.shape[1], op.shape[2], op.shape[0]};
    for (u32 entry = task.first_thread() / team; entry < task.count(); entry += task.all_threads() / team) {
        const Index turned = index_of(entry, groups_last);
        const Index at =
            op.flags & IN_LANES ? Index{turned.column, turned.group, turned.row} : index_of(entry, op.shape);
        const Matrix a = task.matrix(LEFT, at.group), b = task.matrix(RIGHT, at.group);
        float sum = 0.0f;
#pragma unroll 4
        for (u32 k = threadIdx.x % team; k < op.summed[0]; k += team) sum = fmaf(a(at.row, k), b(k, at.column), sum);
        sum = team_sum(sum, team, nullptr);
        if (threadIdx.x % team == 0) Epilogue(task, at.group).store(at.row, at.column, sum);
    }
}

// The threads of a block form a square of this side, and a tile advances by this much of the inner dimension.
constexpr u32 SIDE = 16;

// Moves a strip of WIDTH lines by DEPTH inner entries from an operand through registers into shared memory, so that
// the next strip can be on its way while this one is used. Neighbouring threads read neighbouring addresses.
template <u32 WIDTH, u32 DEPTH>
struct Strip {
    static constexpr u32 EACH = WIDTH * DEPTH / THREADS;
    Matrix lines;
    u32 count, depth;
    float held[EACH];

    HC_DEVICE Strip(Matrix lines, u32 count, u32 depth) : lines(lines), count(count), depth(depth) {}

    HC_DEVICE Index place(u32 i) const {
        const u32 at = threadIdx.x + i * THREADS;
        return lines.column == 1 ? Index{0, at / DEPTH, at % DEPTH} : Index{0, at % WIDTH, at / WIDTH};
    }
    HC_DEVICE void fetch(u32 first) {
#pragma unroll
        for (u32 i = 0; i < EACH; i++) {
            const Index at = place(i);
            held[i] = at.row < count && first + at.column < depth ? lines(at.row, first + at.column) : 0.0f;
        }
    }
    template <class Put>
    HC_DEVICE void deposit(Put put) const {
#pragma unroll
        for (u32 i = 0; i < EACH; i++) put(place(i).row, place(i).column, held[i]);
    }
};

HC_DEVICE Matrix transposed(Matrix matrix) { return {matrix.start, matrix.column, matrix.row}; }

// One tile of SIDE * ROWS by SIDE * COLUMNS entries, from `corner` on. `b` starts at the tile's first column. The
// tile is also left in `kept`, if that is given, which may be the memory that `b` is in.
// Shared memory: SIDE * (SIDE * (ROWS + COLUMNS) + 2) floats.
template <u32 ROWS, u32 COLUMNS>
HC_DEVICE void product_tile(const Task& task, Index corner, Matrix b, Matrix kept) {
    constexpr u32 HEIGHT = SIDE * ROWS, WIDTH = SIDE * COLUMNS;
    const u32 rows = task.op.shape[1] - corner.row, columns = task.op.shape[2] - corner.column,
              depth = task.op.summed[0];
    const u32 x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    // One more than the width keeps a column of either out of a single bank.
    float *const left = shared_memory(), *const right = left + SIDE * (HEIGHT + 1);
    Strip<HEIGHT, SIDE> from_a(task.matrix(LEFT, corner.group).corner(corner.row, 0), rows, depth);
    Strip<WIDTH, SIDE> from_b(transposed(b), columns, depth);
    from_a.fetch(0), from_b.fetch(0);

    float sums[ROWS][COLUMNS] = {};
    for (u32 first = 0; first < depth; first += SIDE) {
        from_a.deposit([&](u32 line, u32 k, float value) { left[k * (HEIGHT + 1) + line] = value; });
        from_b.deposit([&](u32 line, u32 k, float value) { right[k * (WIDTH + 1) + line] = value; });
        __syncthreads();
        from_a.fetch(first + SIDE), from_b.fetch(first + SIDE);
#pragma unroll 4
        for (u32 k = 0; k < SIDE; k++) {
#pragma unroll
            for (u32 i = 0; i < ROWS; i++) {
#pragma unroll
                for (u32 j = 0; j < COLUMNS; j++) {
                    sums[i][j] =
                        fmaf(left[k * (HEIGHT + 1) + y + SIDE * i], right[k * (WIDTH + 1) + x + SIDE * j], sums[i][j]);
                }
            }
        }
        __syncthreads();
    }

    const Epilogue epilogue(task, corner.group);
#pragma unroll
    for (u32 i = 0; i < ROWS; i++) {
#pragma unroll
        for (u32 j = 0; j < COLUMNS; j++) {
            const u32 row = y + SIDE * i, column = x + SIDE * j;
            if (row < rows && column < columns) {
                const float value = epilogue.store(corner.row + row, corner.column + column, sums[i][j]);
                if (kept.start) kept(row, column) = value;
            }
        }
    }
}

// Calls `visit` with the corner of each of this block's square tiles.
template <class Visit>
HC_DEVICE void for_each_tile(const Task& task, Visit visit) {
    const u32 side = task.op.team;
    const u32 tiles[3] = {task.op.shape[0], (task.op.shape[1] + side - 1) / side, (task.op.shape[2] + side - 1) / side};
    for (u32 tile = task.part; tile < tiles[0] * tiles[1] * tiles[2]; tile += task.parts) {
        const Index at = index_of(tile, tiles);
        visit(Index{at.group, at.row * side, at.column * side});
    }
}

HC_DEVICE void run_tiled_product(const Task& task) {
    for_each_tile(task, [&](Index corner) {
        const Matrix b = task.matrix(RIGHT, corner.group).corner(0, corner.column), nowhere = {};
        switch (task.op.team / SIDE) {
            case 2: return product_tile<2, 2>(task, corner, b, nowhere);
            case 4: return product_tile<4, 4>(task, corner, b, nowhere);
            default: return product_tile<6, 6>(task, corner, b, nowhere);
        }
    });
}

// One layer of a chain, in which each product multiplies the result of the one before. A block has CHAIN_COLUMNS
// columns of one group, and they stay in shared memory from layer to layer.
// Shared memory: that of the tallest tile, then CHAIN_ROWS * (CHAIN_COLUMNS + 1) floats.
constexpr u32 CHAIN_ROWS = 128, CHAIN_COLUMNS = 32;

HC_DEVICE void run_chain_layer(const Task& task, bool is_first) {
    const u32 across = (task.op.shape[2] + CHAIN_COLUMNS - 1) / CHAIN_COLUMNS;
    const Index corner = {task.part / across, 0, task.part % across * CHAIN_COLUMNS};
    const Matrix kept = {shared_memory() + SIDE * (CHAIN_ROWS + CHAIN_COLUMNS + 2), CHAIN_COLUMNS + 1, 1};
    const Matrix b = is_first ? task.matrix(RIGHT, corner.group).corner(0, corner.column) : kept;
    if (task.op.shape[1] <= 2 * SIDE) {
        product_tile<2, CHAIN_COLUMNS / SIDE>(task, corner, b, kept);
    } else {
        product_tile<CHAIN_ROWS / SIDE, CHAIN_COLUMNS / SIDE>(task, corner, b, kept);
    }
}
