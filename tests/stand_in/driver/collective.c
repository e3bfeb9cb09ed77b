/* Barriers and warp collectives. Each thread leaves its value and waits. The last to arrive
 * checks that all came for the same thing, works out every result, and wakes the others. */

#include "tests/stand_in/driver/kernel.h"

const char *collective_name(StandInCollective kind)
{
    static const char *const names[] = {
        [STAND_IN_SYNCWARP] = "__syncwarp",
        [STAND_IN_BALLOT] = "__ballot_sync",
        [STAND_IN_ANY] = "__any_sync",
        [STAND_IN_ALL] = "__all_sync",
        [STAND_IN_MATCH_ANY] = "__match_any_sync",
        [STAND_IN_SHUFFLE] = "__shfl_sync",
        [STAND_IN_SHUFFLE_UP] = "__shfl_up_sync",
        [STAND_IN_SHUFFLE_DOWN] = "__shfl_down_sync",
        [STAND_IN_SHUFFLE_XOR] = "__shfl_xor_sync",
        [STAND_IN_SYNCTHREADS] = "__syncthreads",
        [STAND_IN_SYNCTHREADS_OR] = "__syncthreads_or",
    };
    return names[kind];
}

/* A shuffle stays within segments of `width` lanes. One that would leave reads its own lane. */
static unsigned source_lane(StandInCollective kind, unsigned lane, unsigned operand)
{
    unsigned width = operand >> 8, amount = operand % WARP_LANES;
    if (width == 0 || width > WARP_LANES || (width & (width - 1)) != 0)
        kernel_fail(CUDA_ERROR_LAUNCH_FAILED, "a shuffle has a width of %u", width);
    unsigned first = lane & -width, end = first + width;
    switch (kind) {
    case STAND_IN_SHUFFLE: return first + (amount & (width - 1));
    case STAND_IN_SHUFFLE_UP: return lane >= first + amount ? lane - amount : lane;
    case STAND_IN_SHUFFLE_DOWN: return lane + amount < end ? lane + amount : lane;
    default: return (lane ^ amount) < end ? lane ^ amount : lane;
    }
}

static uint32_t lanes_holding(const uint64_t *values, uint64_t value)
{
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        lanes |= (uint32_t)(values[lane] == value) << lane;
    return lanes;
}

static void exchange_in_warp(StandInCollective kind, Thread *lanes)
{
    uint64_t values[WARP_LANES];
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        values[lane] = lanes[lane].value;
    uint32_t ballot = ~lanes_holding(values, 0);
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        uint64_t *result = &lanes[lane].value;
        switch (kind) {
        case STAND_IN_SYNCWARP: break;
        case STAND_IN_BALLOT: *result = ballot; break;
        case STAND_IN_ANY: *result = ballot != 0; break;
        case STAND_IN_ALL: *result = ballot == UINT32_MAX; break;
        case STAND_IN_MATCH_ANY: *result = lanes_holding(values, values[lane]); break;
        default: *result = values[source_lane(kind, lane, lanes[lane].operand)];
        }
    }
}

static void exchange_in_block(Thread *threads, unsigned count)
{
    bool any = false;
    for (unsigned index = 0; index < count; index++)
        any |= threads[index].value != 0;
    for (unsigned index = 0; index < count; index++)
        threads[index].value = any;
}

/* Lanes may meet through different calls of one kind, but a block must meet at one barrier. */
static void check_meeting(const Thread *last, const Thread *group, unsigned count, bool of_block)
{
    for (const Thread *other = group; other < group + count; other++)
        if (other->kind != last->kind || (of_block && other->line != last->line))
            kernel_fail(CUDA_ERROR_LAUNCH_FAILED,
                        "divergence: it is at %s on line %d, but thread %u is at %s on line %d",
                        collective_name(last->kind), last->line, other->index,
                        collective_name(other->kind), other->line);
}

unsigned long stand_in_collective(StandInCollective kind, int line, unsigned mask,
                                  unsigned long value, unsigned operand)
{
    if (mask != UINT32_MAX)
        kernel_fail(CUDA_ERROR_LAUNCH_FAILED, "%s on line %d has the mask %#x, which is not full",
                    collective_name(kind), line, mask);
    Thread *self = block.running;
    self->state = THREAD_WAITING;
    self->kind = kind;
    self->line = line;
    self->value = value;
    self->operand = operand;

    bool of_block = kind >= STAND_IN_SYNCTHREADS;
    unsigned warp = self->index / WARP_LANES, count = of_block ? block.grid->threads : WARP_LANES;
    unsigned *arrived = of_block ? &block.arrived_in_block : &block.arrived_in_warp[warp];
    if (++*arrived == count) {
        Thread *group = &block.threads[of_block ? 0 : warp * WARP_LANES];
        *arrived = 0;
        check_meeting(self, group, count, of_block);
        if (of_block)
            exchange_in_block(group, count);
        else
            exchange_in_warp(kind, group);
        wake_warps(group, count / WARP_LANES);
    }
    run_another();
    return self->value;
}
