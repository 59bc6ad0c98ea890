// A run of elementwise operations, with any sum after it. View 0 is the result.
//
// A thread works on RUNS packets of WIDTH neighbouring elements at once, so it decodes each instruction once for all
// of them. Every input is first copied to a slot of shared memory, with all the copies in flight together. The running
// value stays in registers, and goes to a slot only if a later instruction than the next one needs it.
//
// `outer` lists the results and `inner` the terms of each, with the last axis counted in packets. Parameters: the
// base-2 logarithm of the team of threads that shares a sum, and the number of steps.
#pragma once
#include "table.cuh"

enum MapFlag : u32 { SUMS = 1, SUMS_LAST_AXIS = 2 };

template <u32 RUNS, u32 WIDTH>
struct Elementwise {
    using Values = Packet<WIDTH>[RUNS];

    HC_DEVICE static float* slot(u32 which, u32 run) {
        return scratch() + ((which * RUNS + run) * THREADS + thread_number()) * WIDTH;
    }

    template <class Visit>
    HC_DEVICE static void each(Visit visit) {
#pragma unroll
        for (u32 at = 0; at < RUNS * WIDTH; at++) visit(at / WIDTH, at % WIDTH);
    }

    HC_DEVICE static void fetch_inputs(float* arena, const Task& task, const Index (&at)[RUNS],
                                       const u32 (&count)[RUNS]) {
        const u32 inputs = task.view_count - 1;
#pragma unroll 1
        for (u32 input = 0; input < inputs; input++) {
            const View view = task.view(input + 1);
#pragma unroll
            for (u32 run = 0; run < RUNS; run++) {
                const float* const from = view.at(arena, at[run]);
                if (WIDTH == 1 || view.access == REPEATED) {
                    start_copy_of_one(slot(input, run), from, count[run] > 0);
                } else if (view.access == WIDE) {
                    start_copy_of_four(slot(input, run), from, count[run]);
                } else {
#pragma unroll
                    for (u32 i = 0; i < WIDTH; i++)
                        start_copy_of_one(slot(input, run) + i, from + i * view.stride[2], i < count[run]);
                }
            }
        }
        close_batch_of_copies();
        await_copies<0>();
    }

    // Leaves `to` as it is for FROM_PREVIOUS.
    HC_DEVICE static void read(Values& to, Source source, u32 value) {
        if (source == FROM_NUMBER) each([&](u32 run, u32 i) { to[run].entry[i] = __uint_as_float(value); });
        if (source >= FROM_SLOT) {
#pragma unroll
            for (u32 run = 0; run < RUNS; run++) to[run] = Packet<WIDTH>::at(slot(value, run));
        }
        if (WIDTH > 1 && source == FROM_REPEATED_SLOT)
            each([&](u32 run, u32 i) { to[run].entry[i] = to[run].entry[0]; });
    }

    HC_DEVICE static void execute(Step step, Values& value) {
        Values second;
        each([&](u32 run, u32 i) { second[run].entry[i] = value[run].entry[i]; });
        const auto apply = [&](auto function) {
            each([&](u32 run, u32 i) { value[run].entry[i] = function(value[run].entry[i], second[run].entry[i]); });
        };
        if (step.code() == SELECT) {
            Values third;
            each([&](u32 run, u32 i) { third[run].entry[i] = value[run].entry[i]; });
            read(value, step.source(0), step.value[0]), read(second, step.source(1), step.value[1]);
            read(third, step.source(2), step.value[2]);
            return each([&](u32 run, u32 i) {
                value[run].entry[i] = value[run].entry[i] > 0.0f ? second[run].entry[i] : third[run].entry[i];
            });
        }
        read(value, step.source(0), step.value[0]), read(second, step.source(1), step.value[1]);
        // The commonest operations come before the jump through a table, which is slow.
        if (step.code() == MUL) return apply([](float a, float b) { return a * b; });
        if (step.code() == ADD) return apply([](float a, float b) { return a + b; });
        switch (step.code()) {
            case SUB: return apply([](float a, float b) { return a - b; });
            case DIV: return apply([](float a, float b) { return a / b; });
            case GATE: return apply([&](float a, float b) { return gate(a, b, __uint_as_float(step.value[2])); });
            case EXP: return apply([](float a, float) { return expf(a); });
            case LN: return apply([](float a, float) { return logf(a); });
            case TANH: return apply([](float a, float) { return tanhf(a); });
            case SQRT: return apply([](float a, float) { return sqrtf(a); });
            case ABS: return apply([](float a, float) { return fabsf(a); });
            case SIGN: return apply([](float a, float) { return float(a > 0.0f) - float(a < 0.0f); });
            case COS_TURNS: return apply([](float a, float) { return cospif(2.0f * a); });
            case IS_FINITE: return apply([](float a, float) { return float(fabsf(a) < INFINITY); });
            case KEEP:
#pragma unroll
                for (u32 run = 0; run < RUNS; run++) Packet<WIDTH>::at(slot(step.value[0], run)) = value[run];
                return;
            default: return;
        }
    }

    HC_DEVICE static void evaluate(float* arena, const Task& task, const Index (&at)[RUNS], const u32 (&count)[RUNS],
                                   Values& value) {
        const Step* step = task.steps();
        const Step* const end = step + task.parameter[1];
        Step next = *step;
        fetch_inputs(arena, task, at, count);
#pragma unroll 1
        do {
            const Step current = next;
            // After the last step this reads whatever follows it, and nothing uses that.
            next = *++step;
            execute(current, value);
        } while (step != end);
    }

    // Adds up the packets of `team` threads that lie `distance` apart, in a fixed order, for the first of them.
    HC_DEVICE static void add_up(Packet<WIDTH>& total, u32 width, u32 distance, u32 team, bool is_first) {
        for (; team > 1 && distance < WARP; distance *= 2, team /= 2) {
#pragma unroll
            for (u32 i = 0; i < WIDTH; i++) {
                if (i < width) total.entry[i] += __shfl_xor_sync(ALL_LANES, total.entry[i], distance);
            }
        }
        if (team == 1) return;
        Packet<WIDTH>::at(slot(0, 0)) = total;
        __syncthreads();
        for (u32 member = 1; is_first && member < team; member++) {
            const Packet<WIDTH> other = Packet<WIDTH>::at(slot(0, 0) + member * distance * WIDTH);
#pragma unroll
            for (u32 i = 0; i < WIDTH; i++) total.entry[i] += other.entry[i];
        }
        __syncthreads();
    }

    HC_DEVICE static void run(float* arena, const Task& task) {
        const bool sums = task.flags & SUMS, sums_last_axis = task.flags & SUMS_LAST_AXIS;
        const u32 team_bits = task.parameter[0], team = 1 << team_bits, teams = THREADS >> team_bits;
        // Neighbouring threads take neighbouring packets, whether those belong to one sum or to several.
        const u32 member = sums_last_axis ? thread_number() & (team - 1) : thread_number() >> (8 - team_bits);
        const u32 own = sums_last_axis ? thread_number() >> team_bits : thread_number() & (teams - 1);
        const u32 results = task.outer.count, terms = task.inner.count, columns = task.shape[2];

        for (u32 first_result = 0; first_result < results; first_result += sums ? teams : RUNS * THREADS) {
            const u32 result = first_result + own;
            Index start = task.outer[result];
            start.column *= WIDTH;
            Packet<WIDTH> total = {};
            for (u32 term = member; term < terms && result < results; term += RUNS * team) {
                Index at[RUNS];
                u32 count[RUNS];
#pragma unroll
                for (u32 run = 0; run < RUNS; run++) {
                    bool exists = true;
                    at[run] = start;
                    if (sums) {
                        const Index shift = task.inner[term + run * team];
                        at[run] = {start.group + shift.group, start.row + shift.row,
                                   start.column + shift.column * WIDTH};
                        exists = term + run * team < terms;
                    } else if (run > 0) {
                        at[run] = task.outer[result + run * THREADS];
                        at[run].column *= WIDTH;
                        exists = result + run * THREADS < results;
                    }
                    count[run] = exists ? min(WIDTH, columns - at[run].column) : 0;
                }
                Values value = {};
                evaluate(arena, task, at, count, value);
                if (sums) {
                    each([&](u32 run, u32 i) { total.entry[i] += i < count[run] ? value[run].entry[i] : 0.0f; });
                } else {
#pragma unroll
                    for (u32 run = 0; run < RUNS; run++) store(arena, task.view(0), at[run], count[run], value[run]);
                }
            }
            if (!sums) continue;
            if (sums_last_axis) {
#pragma unroll
                for (u32 i = 1; i < WIDTH; i++) total.entry[0] += total.entry[i];
            }
            const u32 width = sums_last_axis ? 1 : WIDTH;
            add_up(total, width, sums_last_axis ? 1 : teams, team, member == 0);
            if (member == 0 && result < results)
                store(arena, task.view(0), start, min(width, columns - start.column), total);
        }
    }
};

// The variant is the number of elements that a thread takes at once.
HC_DEVICE void run_map(float* arena, const Task& task) {
    if (task.variant == 1) return Elementwise<1, 1>::run(arena, task);
    if (task.variant == 4) return Elementwise<1, 4>::run(arena, task);
    Elementwise<3, 4>::run(arena, task);
}
