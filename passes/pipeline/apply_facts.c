/* Builds every pipeline again with the builder's rules about ranges turned on.
 * Overflow checks that cannot fire go, as do comparisons whose outcome is known
 * and validity that is always true. What this proves about a state's fields is
 * known by the time that its readers are rebuilt. */

#include "ir/builder.h"
#include "passes/passes.h"

static Value *emit_again(Rewriter *rewriter, const Value *instruction, const Value *original)
{
    (void)original;
    return emit(rewriter->builder, instruction);
}

void apply_facts(Module *module)
{
    rewrite_module(module, &(Rewriter){.rewrite = emit_again, .use_facts = true});
}
