/* When a round begins, only two kinds of state still hold text that the loop has made: the round
 * itself, and those that outlive rounds, such as the result or the index of a UNION.
 *
 * So each loop has a mark in every worker's heap, after which nothing of the second kind points.
 * Whenever such a state gains rows with text, the marks move up. Between rounds, the round's texts
 * are copied aside, all that follows the marks is freed, and they are put back. That is done only
 * if it frees more than twice what it copies, which bounds the cost by that of making the text. */

#include "runtime/cpu/text_rounds.h"

#include <string.h>

struct OpenLoop {
    OpenLoop *outer;
    int round;
    bool *renewed;    /* by state: whether each round makes it anew */
    TextMark marks[]; /* by worker */
};

static void move_marks_up(const CpuExecution *execution, OpenLoop *loop)
{
    for (int worker = 0; worker < execution->worker_count; worker++)
        loop->marks[worker] = worker_mark_text(&execution->workers[worker]);
}

/* A cumulative index lasts as long as its round's loop. */
static void find_renewed_states(const Program *program, OpenLoop *loop)
{
    const Step *step = program->steps;
    while (step->kind != STEP_LOOP || step->subject != loop->round)
        step++;
    for (; step->kind != STEP_REPEAT || step->subject != loop->round; step++) {
        if (step->kind != STEP_SEAL && step->kind != STEP_LOOP)
            continue;
        const ProgramState *state = &program->states[step->subject];
        loop->renewed[step->subject] = !state->cumulative || state->source != loop->round;
    }
}

static bool open_loop(CpuExecution *execution, int round)
{
    size_t mark_bytes = (size_t)execution->worker_count * sizeof(TextMark);
    OpenLoop *loop = memory_allocate_zeroed(
        execution->resources.memory, sizeof *loop + mark_bytes + (size_t)execution->state_count);
    if (!loop)
        return false;
    *loop = (OpenLoop){execution->loop, round, (bool *)loop->marks + mark_bytes};
    find_renewed_states(execution->program, loop);
    move_marks_up(execution, loop);
    execution->loop = loop;
    return true;
}

void end_rounds(CpuExecution *execution)
{
    OpenLoop *loop = execution->loop;
    execution->loop = loop->outer;
    memory_free(execution->resources.memory, loop);
}

/* An index has no fields, and holds the keys of its source. */
void keep_text_of(CpuExecution *execution, int state)
{
    const ProgramState *states = execution->program->states, *described = &states[state];
    for (OpenLoop *loop = execution->loop; loop; loop = loop->outer)
        if (!loop->renewed[state] &&
            state_has_text(described->cumulative ? &states[described->source] : described))
            move_marks_up(execution, loop);
}

static size_t bytes_taken(TextMark mark)
{
    return mark.bytes - (size_t)(mark.heap.end - mark.heap.next);
}

/* Returns the length of the round's texts. Given `room`, it moves them there, side by side. */
static size_t move_texts(const ProgramState *state, const Relation *round, char *room)
{
    size_t bytes = 0;
    for (const Array *field = round->fields; field < round->fields + state->field_count; field++) {
        Text *texts = field->data;
        for (int64_t row = 0; field->type == MACHINE_TEXT && row < round->rows; row++) {
            if (room && texts[row].bytes)
                texts[row].bytes =
                    memcpy(room + bytes, texts[row].bytes, (size_t)texts[row].length);
            bytes += (size_t)texts[row].length;
        }
    }
    return bytes;
}

static bool collect(CpuExecution *execution, const OpenLoop *loop, size_t kept)
{
    const ProgramState *state = &execution->program->states[loop->round];
    const Relation *round = &execution->states[loop->round].relation;
    char *aside = memory_allocate(execution->resources.memory, kept);
    if (!aside)
        return false;
    move_texts(state, round, aside);
    for (int worker = 0; worker < execution->worker_count; worker++)
        worker_free_text_after(&execution->workers[worker], loop->marks[worker]);
    char *room = worker_allocate_text(&execution->workers[0], kept);
    if (room)
        move_texts(state, round, room);
    memory_free(execution->resources.memory, aside);
    return room;
}

bool collect_text_of_rounds(CpuExecution *execution, int round)
{
    const OpenLoop *loop = execution->loop;
    if (!loop || loop->round != round)
        return open_loop(execution, round);
    size_t made = 0;
    for (int worker = 0; worker < execution->worker_count; worker++)
        made += bytes_taken(worker_mark_text(&execution->workers[worker])) -
                bytes_taken(loop->marks[worker]);
    if (made == 0)
        return true;
    size_t kept =
        move_texts(&execution->program->states[round], &execution->states[round].relation, NULL);
    return made <= 2 * kept || collect(execution, loop, kept);
}
