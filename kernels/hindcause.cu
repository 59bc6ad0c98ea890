// The entry points. A launch runs several independent jobs side by side, and `blocks` is where the table lists the
// job of each block. They differ only in the ops that they can run, and so in the registers that they need.
#include "adam.cuh"
#include "inverse.cuh"
#include "map.cuh"
#include "product.cuh"
#include "product_bf16.cuh"
#include "sampling.cuh"

HC_DEVICE void run_simple(const Task& task) {
    switch (task.op.kind) {
        case MAP: return run_map(task);
        case GATHER: return run_gather(task);
        case SCATTER_ADD: return run_scatter_add(task);
        case RANDOM: return run_random(task);
        case ADAM: return run_adam(task);
        default: return run_direct_product(task);
    }
}

// Calls `run` with each op of this block's job, and with its position in the job.
template <class Run>
HC_DEVICE void run_job(float* arena, const u32* table, u32 blocks, Run run) {
    const Job& job = *reinterpret_cast<const Job*>(table + table[blocks + blockIdx.x]);
    const u32 block = blockIdx.x - job.first_block;
    const bool alone = job.mode == SEQUENCE;
    for (u32 position = 0; position < job.op_count; position++) {
        if (position > 0) __syncthreads();
        const Op& op = reinterpret_cast<const Op*>(table + job.ops)[position];
        run(Task{arena, table, op, alone ? block : 0, alone ? 0 : block, alone ? 1 : job.blocks}, position);
    }
}

// `resident` is how many blocks must fit on a multiprocessor: the most that leaves enough registers not to spill.
#define HC_KERNEL(name, resident)                                   \
    extern "C" __global__ void __launch_bounds__(THREADS, resident) \
        name(float* arena, const u32* __restrict__ table, u32 blocks)

HC_KERNEL(hc_simple, 4) {
    run_job(arena, table, blocks, [](const Task& task, u32) { run_simple(task); });
}

HC_KERNEL(hc_product, 1) {
    run_job(arena, table, blocks, [](const Task& task, u32) { run_tiled_product(task); });
}

HC_KERNEL(hc_product_bf16, 1) {
    run_job(arena, table, blocks, [](const Task& task, u32) { run_bf16_product(task); });
}

HC_KERNEL(hc_chain, 2) {
    run_job(arena, table, blocks, [](const Task& task, u32 position) { run_chain_layer(task, position == 0); });
}

HC_KERNEL(hc_invert, 1) {
    run_job(arena, table, blocks, [](const Task& task, u32) { run_invert(task); });
}

// All the algebra of a few small matrices: for CaDRe, a sample's inverse, its graph, the acyclicity term and the
// gradients of them all.
HC_KERNEL(hc_sequence, 1) {
    run_job(arena, table, blocks, [](const Task& task, u32) {
        if (task.op.kind == INVERT) return run_invert(task);
        if (task.op.kind == TILED_PRODUCT) return run_tiled_product(task);
        run_simple(task);
    });
}
