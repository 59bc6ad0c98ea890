// Runs one block at a time, with a fiber for each of its threads.
//
// A thread runs until it meets a barrier, and a warp until it meets one of the whole block. So a missing barrier
// gives a wrong result in at least one of the orders, and a barrier that only some threads reach is reported.
#pragma once
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

namespace emulator {
constexpr unsigned MAX_THREADS = 256;
constexpr size_t STACK_BYTES = 64 << 10;

enum State { AT_WARP_BARRIER, AT_BLOCK_BARRIER, FINISHED };
enum Order { FORWARD, BACKWARD, SHUFFLED };

struct Position {
    unsigned x;
};

struct Thread {
    jmp_buf place;
    State state;
    int line;
    // Two shuffles can be under way: one lane may start the next before another has read this one.
    unsigned shuffles, offered[2];
};

struct Block {
    unsigned number, current;
    float* shared;
    std::function<void()> kernel;
    jmp_buf scheduler;
    Thread threads[MAX_THREADS];
};

// The driver lets one launch run at a time.
inline Block* block;

[[noreturn]] inline void fail(const char* cause) {
    std::fprintf(stderr, "CUDA emulator: %s\n", cause);
    std::abort();
}

inline void wait(State state, int line) {
    Thread& thread = block->threads[block->current];
    thread.state = state, thread.line = line;
    if (!_setjmp(thread.place)) _longjmp(block->scheduler, 1);
}

template <class Value>
Value shuffle(unsigned mask, Value value, unsigned distance, int line) {
    if (mask != 0xffffffffu || distance >= 32) fail("only shuffles of a whole warp are emulated");
    const unsigned turn = block->threads[block->current].shuffles++ % 2;
    block->threads[block->current].offered[turn] = __builtin_bit_cast(unsigned, value);
    wait(AT_WARP_BARRIER, line);
    return __builtin_bit_cast(Value, block->threads[block->current ^ distance].offered[turn]);
}

// Fibers are made once, and then switched by longjmp, since swapcontext costs a system call.
inline void start_fibers() {
    block = new Block();
    for (block->current = 0; block->current < MAX_THREADS; block->current++) {
        ucontext_t context;
        getcontext(&context);
        context.uc_stack = {std::malloc(STACK_BYTES), 0, STACK_BYTES};
        void (*const serve)() = [] {
            for (;; block->kernel()) wait(FINISHED, 0);
        };
        makecontext(&context, serve, 0);
        if (!_setjmp(block->scheduler)) setcontext(&context);
    }
}

inline std::vector<unsigned> in_order(unsigned count, Order order) {
    static std::mt19937 random;
    std::vector<unsigned> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    if (order == BACKWARD) std::reverse(numbers.begin(), numbers.end());
    if (order == SHUFFLED) std::shuffle(numbers.begin(), numbers.end(), random);
    return numbers;
}

__attribute__((noinline)) inline void resume(unsigned thread) {
    block->current = thread;
    if (!_setjmp(block->scheduler)) _longjmp(block->threads[thread].place, 1);
}

// Where these threads have all stopped.
inline State common_state(unsigned first, unsigned count) {
    const Thread* const threads = block->threads + first;
    const auto agrees = [&](const Thread& other) {
        return other.state == threads->state && other.line == threads->line;
    };
    if (!std::all_of(threads, threads + count, agrees)) fail("threads diverged at a barrier");
    return threads->state;
}

inline void run_block(unsigned number, unsigned threads, Order order) {
    block->number = number;
    const std::vector<unsigned> warps = in_order(threads / 32, order), lanes = in_order(32, order);
    do {
        for (unsigned warp : warps) {
            do {
                for (unsigned lane : lanes) resume(32 * warp + lane);
            } while (common_state(32 * warp, 32) == AT_WARP_BARRIER);
        }
    } while (common_state(0, threads) != FINISHED);
}

// Memory that is all NaN and ends at a page that cannot be touched, so that stray accesses show.
struct Guarded {
    static constexpr size_t PAGE = 64 << 10;
    size_t bytes, mapped;
    char *pages, *start;

    Guarded(size_t bytes, size_t alignment) : bytes(bytes), mapped((bytes + PAGE - 1) / PAGE * PAGE + PAGE) {
        pages = static_cast<char*>(mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        if (pages == MAP_FAILED || mprotect(pages + mapped - PAGE, PAGE, PROT_NONE) != 0) fail("cannot map memory");
        start = pages + (mapped - PAGE - bytes) / alignment * alignment;
        poison();
    }
    Guarded(const Guarded&) = delete;
    ~Guarded() { munmap(pages, mapped); }
    void poison() { std::memset(start, 0xff, bytes); }
};

inline void run_grid(unsigned blocks, unsigned threads, size_t shared_bytes, Order order,
                     std::function<void()> kernel) {
    if (!block) start_fibers();
    Guarded shared(shared_bytes, 32);
    block->kernel = std::move(kernel), block->shared = reinterpret_cast<float*>(shared.start);
    for (unsigned number : in_order(blocks, order)) {
        shared.poison();
        run_block(number, threads, order);
    }
}
}  // namespace emulator
