// The one entry point, which runs many training steps in one launch.
//
// A step is a list of jobs, and a job is a list of tasks for one block. Each block takes the next job by drawing a
// ticket. A task waits on the counters of the kernels that it needs, and counts up its own when it is done. It only
// ever needs jobs with earlier tickets, which are running or done, so any number of blocks finishes the launch.
#include "adam.cuh"
#include "inverse.cuh"
#include "map.cuh"
#include "product.cuh"
#include "sampling.cuh"

HC_DEVICE void run_task(float* arena, const Task& task) {
    if (task.kind == MAP) return run_map(arena, task);
    if (task.kind == TILED_PRODUCT) return run_tiled_product(arena, task);
    switch (task.kind) {
        case LANE_PRODUCT: return run_lane_product(arena, task);
        case GATHER: return run_gather(arena, task);
        case SCATTER_ADD: return run_scatter_add(arena, task);
        case RANDOM: return run_random(arena, task);
        case ADAM: return run_adam(arena, task);
        default: return run_invert(arena, task);
    }
}

HC_DEVICE void await_inputs(const Task& task, const u32* table, const u32* counters, u32 step) {
    for (u32 first = 0; first < task.wait_count; first += THREADS) {
        const u32 own = first + thread_number();
        const Wait wait = own < task.wait_count ? reinterpret_cast<const Wait*>(table + task.waits_at)[own] : Wait{};
        const u32 needed = wait.first + step * wait.each_step;
        for (bool is_ready = needed == 0;;) {
            if (!is_ready) is_ready = read_count(counters + wait.counter) >= needed;
            if (__syncthreads_and(is_ready)) break;
        }
    }
}

// The table starts with the word at which each job starts, and that at which the last one ends. Counter 0 deals out the
// tickets. If `times` is given, each task leaves its start and end there, by its number.
extern "C" __global__ void __launch_bounds__(THREADS, 2)
    hc_step(float* arena, const u32* __restrict__ table, u32* counters, u64* times, u32 jobs, u32 steps) {
    u32 *const ticket = reinterpret_cast<u32*>(shared_memory()), *const job = ticket + TICKET_WORDS;
    for (;;) {
        if (thread_number() == 0) {
            const u32 drawn = atomicAdd(counters, 1u);
            ticket[0] = drawn / jobs, ticket[1] = table[drawn % jobs], ticket[2] = table[drawn % jobs + 1];
        }
        __syncthreads();
        if (ticket[0] >= steps) return;
        const u32 words = ticket[2] - ticket[1];
        for (u32 word = 4 * thread_number(); word < words; word += 4 * THREADS)
            *reinterpret_cast<uint4*>(job + word) = *reinterpret_cast<const uint4*>(table + ticket[1] + word);
        __syncthreads();

        for (u32 word = 0;;) {
            const Task& task = *reinterpret_cast<const Task*>(job + word);
            await_inputs(task, table, counters, ticket[0]);
            // The last thread keeps the books, since it is the likeliest to have had no other work.
            if (times && thread_number() == THREADS - 1) times[2 * task.number] = nanoseconds();
            run_task(arena, task);
            __syncthreads();
            if (thread_number() == THREADS - 1) {
                if (times) times[2 * task.number + 1] = nanoseconds();
                if (task.counter > 0) count_up(counters + task.counter);
            }
            if (task.words == 0) break;
            word += task.words;
        }
    }
}
