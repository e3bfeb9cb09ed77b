/* Each kernel is optimised in a module of its own, with the templates inlined for its
 * processor, and then joins the file's module. A function carries its processor with
 * it, so that one pass of the code generator serves them all. */

#include "codegen/llvm/object.h"

#include "codegen/llvm/module.h"

#include <llvm-c/Linker.h>
#include <stdlib.h>

struct ObjectFile {
    LLVMContextRef context; /* null after some failures */
    LLVMModuleRef module;
    Target *baseline;
    const Resources *resources;
    size_t size; /* as a Draft counts it */
};

ObjectFile *object_create(Target *baseline, const Resources *resources, Error *error)
{
    ObjectFile *object = target_reserve_workers(baseline, 1, error) ? malloc(sizeof *object) : NULL;
    if (!object) {
        error_out_of_memory(error, "compiling");
        return NULL;
    }
    LLVMContextRef context = create_context();
    *object = (ObjectFile){
        context, create_module(context, "queries", target_machine(baseline, 0, CPU_TIER_OPTIMISED)),
        baseline, resources, 0};
    return object;
}

void object_destroy(ObjectFile *object)
{
    if (object && object->context)
        LLVMContextDispose(object->context);
    free(object);
}

static bool finish(ObjectFile *object, Draft *draft, OutputKind output, Code *code, Error *error)
{
    bool finished = finish_draft(draft, output, code, object->resources, error);
    object->context = draft->context;
    return finished;
}

bool object_add_kernel(ObjectFile *object, const CpuKernel *kernel, const char *symbol,
                       Target *target, Error *error)
{
    if (!target_reserve_workers(target, 1, error))
        return false;
    Draft draft = draft_kernel(object->context, kernel, symbol, target, 0, CPU_TIER_OPTIMISED);
    object->size += draft.size;
    return finish(object, &draft, OUTPUT_OBJECT, NULL, error) &&
           (!LLVMLinkModules2(object->module, draft.module) ||
            error_set(error, ERROR_INTERNAL, NO_SPAN, "LLVM cannot link a kernel"));
}

static LLVMValueRef symbol_named(const ObjectFile *object, const char *name)
{
    LLVMValueRef symbol = LLVMGetNamedFunction(object->module, name);
    if (!symbol)
        symbol = LLVMGetNamedGlobal(object->module, name);
    return symbol ? symbol
                  : LLVMAddGlobal(object->module, LLVMInt8TypeInContext(object->context), name);
}

/* A block is runs of bytes between pointers. Until `globals` is known, those are null. */
static LLVMValueRef block_contents(const ObjectFile *object, const Block *block,
                                   const LLVMValueRef *globals, LLVMValueRef *parts)
{
    unsigned count = 0;
    size_t done = 0;
    FOR_EACH (relocation, block->relocations) {
        parts[count++] = LLVMConstStringInContext2(object->context, block->bytes + done,
                                                   relocation.offset - done, true);
        parts[count++] = !globals ? LLVMConstNull(LLVMPointerTypeInContext(object->context, 0))
                         : relocation.symbol ? symbol_named(object, relocation.symbol)
                                             : globals[relocation.block];
        done = relocation.offset + sizeof(void *);
    }
    parts[count++] =
        LLVMConstStringInContext2(object->context, block->bytes + done, block->size - done, true);
    return LLVMConstStructInContext(object->context, parts, count, true);
}

static void add_data(Arena *arena, const ObjectFile *object, const DataImage *data)
{
    size_t most_relocations = 0;
    FOR_EACH (block, data->blocks)
        most_relocations = MAX(most_relocations, block.relocations.count);
    LLVMValueRef *parts = NEW_ARRAY(arena, LLVMValueRef, 2 * most_relocations + 1);
    LLVMValueRef *globals = NEW_ARRAY(arena, LLVMValueRef, data->blocks.count);

    FOR_EACH (block, data->blocks) {
        LLVMValueRef global = globals[block_index] =
            LLVMAddGlobal(object->module, LLVMTypeOf(block_contents(object, &block, NULL, parts)),
                          block.symbol ? block.symbol : "");
        LLVMSetLinkage(global, block.symbol ? LLVMExternalLinkage : LLVMPrivateLinkage);
        LLVMSetGlobalConstant(global, true);
        LLVMSetAlignment(global, sizeof(Int128));
    }
    FOR_EACH (block, data->blocks)
        LLVMSetInitializer(globals[block_index], block_contents(object, &block, globals, parts));
}

bool object_finish(Arena *arena, ObjectFile *object, const DataImage *data, OutputKind output,
                   Code *code, Error *error)
{
    FOR_EACH_FUNCTION (function, object->module)
        if (!LLVMIsDeclaration(function))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    add_data(arena, object, data);
    Draft draft = {object->context, object->module, .target = object->baseline,
                   .tier = CPU_TIER_OPTIMISED, .size = object->size};
    return finish(object, &draft, output, code, error);
}
