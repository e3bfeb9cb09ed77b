/* Estimates come from the sample, so only their order of magnitude is kept. Positions
 * in the SQL are left out, as its text is not there to point into. */

#include "codegen/freeze.h"

#include <math.h>

/* Declares `frozen`, a new array, and loops `to` over it as `from` goes over the original. */
#define FREEZE_EACH(type, original, count)        \
    type *frozen = IMAGE_ADD(image, type, count); \
    const type *from = (original);                \
    for (type *to = frozen; to && to < frozen + (count); to++, from++)

#define KEEP(member) (to->member = from->member)
#define KEEP_TYPE(member) (KEEP(member.kind), KEEP(member.precision), KEEP(member.scale))
#define POINT(member, block) image_point(image, (const void *)&to->member, block)
#define KEEP_STRING(member) POINT(member, image_string(image, from->member))

/* Members are copied one by one, so that no padding reaches the file. A struct that has grown
 * has one more to copy. Only a flag that fits in the padding can get past this. */
#define ASSERT_SIZE(type, bytes) \
    _Static_assert(sizeof(type) == (bytes), "freeze each member of " #type)
ASSERT_SIZE(ProgramField, 80);
ASSERT_SIZE(ProgramKey, 8);
ASSERT_SIZE(ProgramState, 104);
ASSERT_SIZE(Binding, 20);
ASSERT_SIZE(ScanBound, 48);
ASSERT_SIZE(ProgramCheck, 16);
ASSERT_SIZE(Term, 40);
ASSERT_SIZE(ProgramKernel, 112);
ASSERT_SIZE(Step, 8);
ASSERT_SIZE(ProgramOutput, 24);
ASSERT_SIZE(Program, 64);
ASSERT_SIZE(CompiledColumn, 64);
ASSERT_SIZE(CompiledKey, 16);
ASSERT_SIZE(CompiledTable, 40);
ASSERT_SIZE(ColumnFacts, 64);
ASSERT_SIZE(TableAssumptions, 16);
ASSERT_SIZE(CompiledParameter, 16);
ASSERT_SIZE(GpuCode, 40);
ASSERT_SIZE(Type, 8);

static const void *freeze_values(DataImage *image, const ProgramField *field, int64_t rows)
{
    if (!field->values || field->parameter > 0)
        return NULL;
    size_t bytes = (size_t)rows * machine_size(field->type);
    if (field->type != MACHINE_TEXT)
        return image_copy(image, field->values, bytes, OVERREAD_BYTES);
    Text *frozen = image_add(image, bytes + OVERREAD_BYTES, 1);
    for (int64_t row = 0; row < rows; row++) {
        Text text = ((const Text *)field->values)[row];
        frozen[row].length = text.length;
        image_point(image, (const void *)&frozen[row].bytes,
                    image_copy(image, text.bytes, (size_t)text.length, OVERREAD_BYTES));
    }
    return frozen;
}

static const ProgramField *freeze_fields(DataImage *image, const ProgramState *state)
{
    FREEZE_EACH (ProgramField, state->fields, state->field_count) {
        KEEP(type), KEEP(column), KEEP(part), KEEP(range), KEEP(no_nulls), KEEP(unique),
            KEEP(sorted);
        KEEP(parameter), KEEP(reduction), KEEP(offset);
        POINT(values, freeze_values(image, from, state->rows));
    }
    return frozen;
}

static const ProgramKey *freeze_keys(DataImage *image, const ProgramState *state)
{
    FREEZE_EACH (ProgramKey, state->keys, state->kind == STATE_MAP ? 0 : state->key_count)
        KEEP(field), KEEP(descending);
    return frozen;
}

static const ProgramState *freeze_states(DataImage *image, const Program *program)
{
    FREEZE_EACH (ProgramState, program->states, program->state_count) {
        KEEP(kind), KEEP(field_count), KEEP(table), KEEP(column), KEEP(rows), KEEP(row_bound),
            KEEP(ordered);
        KEEP(source), KEEP(key_count), KEEP(existence_only), KEEP(strategy), KEEP(descent),
            KEEP(entry_bytes);
        KEEP(probed_in_order), KEEP(cumulative), KEEP(transposes), KEEP(focus), KEEP(tree);
        to->estimate = exp2(ceil(log2(MAX(from->estimate, 1))));
        KEEP_STRING(name);
        POINT(fields, freeze_fields(image, from));
        POINT(keys, freeze_keys(image, from));
    }
    return frozen;
}

static const Binding *freeze_bindings(DataImage *image, const ProgramKernel *kernel)
{
    FREEZE_EACH (Binding, kernel->bindings, kernel->binding_count)
        KEEP(kind), KEEP(state), KEEP(field), KEEP(mode), KEEP(sequential), KEEP(guards_writes);
    return frozen;
}

static const ScanBound *freeze_bounds(DataImage *image, const ProgramKernel *kernel)
{
    FREEZE_EACH (ScanBound, kernel->bounds, kernel->bound_count)
        KEEP(column), KEEP(index), KEEP(range);
    return frozen;
}

static const ProgramCheck *freeze_checks(DataImage *image, const ProgramKernel *kernel)
{
    FREEZE_EACH (ProgramCheck, kernel->checks, kernel->check_count)
        KEEP_STRING(message);
    return frozen;
}

static const Term *freeze_terms(DataImage *image, Formula formula)
{
    FREEZE_EACH (Term, formula.terms, formula.term_count) {
        KEEP(kind), KEEP(type), KEEP(scans), KEEP(constant);
        KEEP(operands[0]), KEEP(operands[1]), KEEP(operands[2]);
    }
    return frozen;
}

static const ProgramKernel *freeze_kernels(DataImage *image, const Program *program)
{
    FREEZE_EACH (ProgramKernel, program->kernels, program->kernel_count) {
        KEEP(source), KEEP(binding_count), KEEP(bound_count), KEEP(check_count);
        KEEP(drops_rows), KEEP(multiplies_rows), KEEP(has_loops), KEEP(makes_text),
            KEEP(drops_text), KEEP(frame_bytes);
        KEEP(makes_arrays), KEEP(model), KEEP(cutoff), KEEP(formula.term_count),
            KEEP(formula.grade), KEEP(formula.passes);
        KEEP_STRING(name);
        POINT(formula.terms, freeze_terms(image, from->formula));
        POINT(bindings, freeze_bindings(image, from));
        POINT(bounds, freeze_bounds(image, from));
        POINT(checks, freeze_checks(image, from));
    }
    return frozen;
}

static const Step *freeze_steps(DataImage *image, const Program *program)
{
    FREEZE_EACH (Step, program->steps, program->step_count)
        KEEP(kind), KEEP(subject);
    return frozen;
}

static const ProgramOutput *freeze_outputs(DataImage *image, const Program *program)
{
    FREEZE_EACH (ProgramOutput, program->outputs, program->output_count)
        KEEP_STRING(name), KEEP_TYPE(type), KEEP(field), KEEP(validity);
    return frozen;
}

const Program *freeze_program(DataImage *image, const Program *program)
{
    FREEZE_EACH (Program, program, 1) {
        KEEP(state_count), KEEP(kernel_count), KEEP(step_count), KEEP(result), KEEP(output_count);
        POINT(states, freeze_states(image, from));
        POINT(kernels, freeze_kernels(image, from));
        POINT(steps, freeze_steps(image, from));
        POINT(outputs, freeze_outputs(image, from));
    }
    return frozen;
}

static const CompiledColumn *freeze_columns(DataImage *image, const CompiledTable *table)
{
    FREEZE_EACH (CompiledColumn, table->columns, table->column_count)
        KEEP_STRING(name), KEEP_TYPE(type), KEEP(not_null), KEEP(range);
    return frozen;
}

static const CompiledKey *freeze_constraints(DataImage *image, const CompiledTable *table)
{
    FREEZE_EACH (CompiledKey, table->keys, table->key_count) {
        KEEP(column_count);
        POINT(columns,
              image_copy(image, from->columns, (size_t)from->column_count * sizeof(int), 0));
    }
    return frozen;
}

const CompiledTable *freeze_tables(DataImage *image, const CompiledTable *tables, int count)
{
    FREEZE_EACH (CompiledTable, tables, count) {
        KEEP_STRING(name), KEEP(column_count), KEEP(key_count);
        POINT(columns, freeze_columns(image, from));
        POINT(keys, freeze_constraints(image, from));
    }
    return frozen;
}

static const ColumnFacts *freeze_facts(DataImage *image, const ColumnFacts *facts, int count)
{
    FREEZE_EACH (ColumnFacts, facts, count) {
        KEEP(stored), KEEP(stored_starts), KEEP(range);
        KEEP(has_nulls), KEEP(unique), KEEP(sorted), KEEP(dictionary);
    }
    return frozen;
}

const TableAssumptions *freeze_assumptions(DataImage *image, const TableAssumptions *assumptions,
                                           const CompiledTable *tables, int count)
{
    FREEZE_EACH (TableAssumptions, assumptions, count) {
        KEEP(most_rows);
        POINT(columns, freeze_facts(image, from->columns, tables[to - frozen].column_count));
    }
    return frozen;
}

const CompiledParameter *freeze_parameters(DataImage *image, const CompiledParameter *parameters,
                                           int count)
{
    FREEZE_EACH (CompiledParameter, parameters, count)
        KEEP_STRING(name), KEEP_TYPE(type);
    return frozen;
}

void freeze_gpu_code(DataImage *image, GpuCode *to, const GpuCode *from)
{
    KEEP_STRING(name), KEEP(cubin_bytes), KEEP(ptx_bytes);
    POINT(cubin, image_copy(image, from->cubin, from->cubin_bytes, 0));
    POINT(ptx, image_copy(image, from->ptx, from->ptx_bytes, 1));
}
