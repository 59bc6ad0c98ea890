// Runs a few blocks in turns, with a fiber for each of their threads.
//
// A thread runs until it meets a barrier, and a warp until it meets one of the whole block. So a missing barrier
// gives a wrong result in at least one of the orders, and a barrier that only some threads reach is reported. At the
// barriers of a block, another block may get its turn, so that later jobs overtake earlier ones unless they wait.
#pragma once
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

namespace emulator {
constexpr unsigned BLOCK_THREADS = 256, RESIDENT_BLOCKS = 3;
// An odd number of cache lines, so that the stacks do not compete for the same ones.
constexpr size_t STACK_BYTES = (32 << 10) + 5 * 64;

enum State { AT_WARP_BARRIER, AT_BLOCK_BARRIER, FINISHED };
enum Order { FORWARD, BACKWARD, SHUFFLED };

[[noreturn]] inline void fail(const char* cause) {
    std::fprintf(stderr, "CUDA emulator: %s\n", cause);
    std::abort();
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

struct Copy {
    float* to;
    const float* from;
    unsigned count, width, batch;
};

struct Thread {
    jmp_buf place;
    State state;
    int line;
    unsigned exchanges, batches;
    std::vector<Copy> copies;
};

using Offer = std::array<unsigned, 6>;

struct Block {
    Guarded shared;
    unsigned current;
    // Whether any thread has voted no at this barrier, and whether any did at the one before.
    bool objects, objected;
    // Two exchanges can be under way: one lane may start the next before another has read this one.
    Offer offers[2][BLOCK_THREADS];
    Thread threads[BLOCK_THREADS];
};

// The driver lets one launch run at a time.
inline Block* block;
inline std::function<void()> kernel;
inline jmp_buf scheduler;
inline std::mt19937 random;

inline Thread& thread() { return block->threads[block->current]; }

inline void wait(State state, int line) {
    thread().state = state, thread().line = line;
    if (!_setjmp(thread().place)) _longjmp(scheduler, 1);
}

inline bool all_agree(bool condition, int line) {
    block->objects |= !condition;
    wait(AT_BLOCK_BARRIER, line);
    return !block->objected;
}

// Returns what each lane of this warp has offered.
inline const Offer* exchange(Offer offer, int line, unsigned mask = 0xffffffffu) {
    if (mask != 0xffffffffu) fail("only exchanges of a whole warp are emulated");
    Offer* const offers = block->offers[thread().exchanges++ % 2];
    offers[block->current] = offer;
    wait(AT_WARP_BARRIER, line);
    return offers + block->current / 32 * 32;
}

template <class Value>
Value shuffle(unsigned mask, Value value, unsigned lane, unsigned width, int line) {
    const Offer* const offers = exchange({__builtin_bit_cast(unsigned, value)}, line, mask);
    return __builtin_bit_cast(Value, offers[block->current % 32 / width * width + lane % width][0]);
}

inline unsigned largest(unsigned mask, unsigned value, int line) {
    const Offer* const offers = exchange({value}, line, mask);
    return (*std::max_element(offers, offers + 32))[0];
}

// Fibers are made once, and then switched by longjmp, since swapcontext costs a system call.
inline Block* start_fibers(size_t shared_bytes) {
    block = new Block{{shared_bytes, 128}};
    for (block->current = 0; block->current < BLOCK_THREADS; block->current++) {
        ucontext_t context;
        getcontext(&context);
        context.uc_stack = {std::malloc(STACK_BYTES), 0, STACK_BYTES};
        void (*const serve)() = [] {
            for (;; kernel()) wait(FINISHED, 0);
        };
        makecontext(&context, serve, 0);
        if (!_setjmp(scheduler)) setcontext(&context);
    }
    return block;
}

inline std::vector<unsigned> in_order(unsigned count, Order order) {
    std::vector<unsigned> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    if (order == BACKWARD) std::reverse(numbers.begin(), numbers.end());
    if (order == SHUFFLED) std::shuffle(numbers.begin(), numbers.end(), random);
    return numbers;
}

__attribute__((noinline)) inline void resume(unsigned thread) {
    block->current = thread;
    if (!_setjmp(scheduler)) _longjmp(block->threads[thread].place, 1);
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

// Takes the block to its next barrier, and returns whether it has more to do.
inline bool advance(const std::vector<unsigned>& warps, const std::vector<unsigned>& lanes) {
    for (unsigned warp : warps) {
        do {
            for (unsigned lane : lanes) resume(32 * warp + lane);
        } while (common_state(32 * warp, 32) == AT_WARP_BARRIER);
    }
    block->objected = block->objects, block->objects = false;
    return common_state(0, BLOCK_THREADS) != FINISHED;
}

// The kernel never asks which block it is in, and blocks that start after the resident ones would find no work left.
inline void run_grid(unsigned blocks, size_t shared_bytes, Order order, std::function<void()> launched) {
    static std::vector<Block*> resident;
    while (resident.size() < RESIDENT_BLOCKS) resident.push_back(start_fibers(shared_bytes));
    if (block->shared.bytes != shared_bytes) fail("all launches must have the same shared memory");
    kernel = std::move(launched);
    std::vector<Block*> running(resident.begin(), resident.begin() + std::min(blocks, RESIDENT_BLOCKS));
    for (Block* const each : running) each->shared.poison();
    for (unsigned stalled = 0; !running.empty();) {
        const std::vector<unsigned> warps = in_order(BLOCK_THREADS / 32, order), lanes = in_order(32, order);
        const auto chosen = running.begin() + random() % running.size();
        block = *chosen;
        // A block keeps its turn for a while, unless it is waiting for another.
        bool goes_on;
        do goes_on = advance(warps, lanes);
        while (goes_on && !block->objected && random() % 16 > 0);
        stalled = block->objected ? stalled + 1 : 0;
        if (stalled > 10'000) fail("all blocks wait for each other");
        if (!goes_on) running.erase(chosen);
    }
}
}  // namespace emulator
