#include "codegen/source_builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/conditionals.h"
#include "config/element_type.h"
#include "util/memory.h"

// NVRTC's diagnostic "zero used for undefined preprocessing identifier".
#define UNDEFINED_MACRO_DIAGNOSTIC "193"

typedef struct {
    FILE *stream;
    char *text;
    size_t length;
    FlagSet flags;
    Error *listingError; // non-NULL selects a listing: inactive branches are removed
    bool hasFailed;
} SourceBuilder;

static void openBuilder(SourceBuilder *builder, Error *listingError) {
    *builder = (SourceBuilder){.listingError = listingError};
    builder->stream = Memory_exitIfNull(open_memstream(&builder->text, &builder->length));
}

static char *closeBuilder(SourceBuilder *builder) {
    char *text = Memory_exitIfNull(fclose(builder->stream) == 0 ? builder->text : NULL);
    if (!builder->hasFailed)
        return text;
    free(text);
    return NULL;
}

// Defines `builder->flags` as macros, and makes an undefined macro in `#if` an error, until
// leaveHarness. Both apply only to the harness, because a kernel file may use the same macro names
// and defines its own KERNEL_ traits.
static void enterHarness(SourceBuilder *builder) {
    if (builder->listingError)
        return;
    fputs("#pragma nv_diag_error " UNDEFINED_MACRO_DIAGNOSTIC "\n", builder->stream);
    for (size_t i = 0; i < builder->flags.count; i++)
        fprintf(builder->stream, "#undef %s\n#define %s %d\n", builder->flags.entries[i].name,
                builder->flags.entries[i].name, builder->flags.entries[i].isSet);
}

static void leaveHarness(SourceBuilder *builder) {
    if (builder->listingError)
        return;
    fputs("#pragma nv_diag_default " UNDEFINED_MACRO_DIAGNOSTIC "\n", builder->stream);
    for (size_t i = 0; i < builder->flags.count; i++)
        fprintf(builder->stream, "#undef %s\n", builder->flags.entries[i].name);
}

static bool hasPrefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// The files are concatenated in dependency order, so their include directives are omitted.
static char *loadHarnessFile(const char *name) {
    const char *line = KernelSource_findEmbedded(String_format("harness/%s", name).text);
    char *text = Memory_allocZeroed(strlen(line) + 1, 1), *end = text;
    for (size_t length; *line; line += length) {
        length = strcspn(line, "\n") + 1;
        if (!hasPrefix(line, "#include") && !hasPrefix(line, "#pragma once"))
            end = mempcpy(end, line, length);
    }
    return text;
}

static void appendHarnessFiles(SourceBuilder *builder, const char *const *names) {
    for (; *names && !builder->hasFailed; names++) {
        char *text = loadHarnessFile(*names);
        if (!builder->listingError) {
            fputs(text, builder->stream);
        } else if (!Conditionals_writeActiveLines(builder->stream, text, &builder->flags,
                                                  builder->listingError)) {
            Error_addPrefix(builder->listingError, "kernels/harness/%s", *names);
            builder->hasFailed = true;
        }
        fputc('\n', builder->stream);
        free(text);
    }
}

#define APPEND_HARNESS(builder, ...)                                                               \
    appendHarnessFiles(builder, (const char *const[]){__VA_ARGS__, NULL})

static void defineString(SourceBuilder *builder, const char *name, const ShortString *text) {
    if (*text->text)
        fprintf(builder->stream, "#define %s \"%s\"\n", name, text->text);
}

static void defineElementMacros(SourceBuilder *builder, const Point *point) {
    static const char *const scalarTypeNames[] = {[TYPE_U32] = "unsigned",
                                                  [TYPE_S32] = "int",
                                                  [TYPE_U64] = "unsigned long long",
                                                  [TYPE_F32] = "float",
                                                  [TYPE_F64] = "double"};
    static const char *const combineExpressions[] = {
        [OP_ADD] = "a + b", [OP_MIN] = "a < b ? a : b", [OP_MAX] = "a > b ? a : b",
        [OP_AND] = "a & b", [OP_OR] = "a | b",          [OP_XOR] = "a ^ b",
        [OP_INC] = "a + b", [OP_EXCH] = "(void)a, b"};
    const ElementInfo element = Element_getInfo(point);
    const OperationSpec operation = Element_getOperationSpec(point);
    if (element.scalarType < ARRAY_SIZE(scalarTypeNames))
        fprintf(builder->stream, "#define SCALAR %s\n", scalarTypeNames[element.scalarType]);
    fprintf(
        builder->stream,
        "#define VALUE_COMPONENT_COUNT %u\n#define COMBINE (%s)\n#define IDENTITY_BITS %#llxULL\n",
        element.componentCount, combineExpressions[operation.op],
        Operand_getIdentityBits(operation));
    FlagSet_add(&builder->flags, "IS_F16", element.scalarType == TYPE_F16);
    FlagSet_add(&builder->flags, "IS_BF16", element.scalarType == TYPE_BF16);
    FlagSet_add(&builder->flags, "IS_F64", element.scalarType == TYPE_F64);
    FlagSet_add(&builder->flags, "IS_FLOAT", element.isFloat);
    FlagSet_add(&builder->flags, "IS_VECTOR", element.componentCount > 1);
    FlagSet_add(&builder->flags, "IS_16_BITS", element.sizeBytes == 2);
    FlagSet_add(&builder->flags, "WORD_64", element.sizeBytes == 8);
    FlagSet_add(&builder->flags, "WORD_128", element.sizeBytes == 16);
}

static void defineAtomicMacros(SourceBuilder *builder, const KernelVariant *variant) {
    const Point *point = &variant->point;
    const PtxTemplates *ptx = &variant->ptx;
    const MemorySpace space = point->space;
    const char *intrinsic = Ptx_getIntrinsicName(point);
    // A debug build measures the effect of -G on the CUDA C intrinsics, so it calls them.
    const bool usesIntrinsic = point->build == BUILD_DEBUG && intrinsic &&
                               Element_getInfo(point).componentCount == 1 && *ptx->atom.text &&
                               point->order == ORDER_RELAXED && point->scope == SCOPE_DEVICE;
    fprintf(builder->stream,
            "#define ADDS_LITERAL_ONE %d // if 1, the code assumes that every operand is 1\n",
            Variant_hasAnyTrait(variant, TRAIT_COMBINES | TRAIT_LITERAL) && point->op == OP_ADD &&
                point->operand == OPERAND_ONE);
    if (intrinsic)
        fprintf(builder->stream, "#define INTRINSIC %s\n", intrinsic);
    defineString(builder, "RED_PTX", &ptx->red);
    defineString(builder, "ATOM_PTX", &ptx->atom);
    defineString(builder, "CAS_PTX", &ptx->cas);
    if (Variant_hasAnyTrait(variant, TRAIT_LOCKS)) {
        defineString(builder, "LOCK_PTX", &ptx->lock);
        defineString(builder, "UNLOCK_PTX", &ptx->unlock);
    }
    FlagSet_add(&builder->flags, "SHARED_INTRINSIC", intrinsic);
    FlagSet_add(&builder->flags, "BY_INTRINSIC", usesIntrinsic);
    FlagSet_add(&builder->flags, "BY_INSTRUCTION", *ptx->atom.text);
    FlagSet_add(&builder->flags, "HAS_RED", *ptx->red.text && !usesIntrinsic);
    FlagSet_add(&builder->flags, "HAS_CAS", *ptx->cas.text);
    FlagSet_add(&builder->flags, "IN_GLOBAL", space == SPACE_GLOBAL);
    FlagSet_add(&builder->flags, "IN_SHARED", space == SPACE_SHARED);
    FlagSet_add(&builder->flags, "IN_CLUSTER", space == SPACE_CLUSTER);
    FlagSet_add(&builder->flags, "IN_HOST", space == SPACE_HOST);
    FlagSet_add(&builder->flags, "PER_BLOCK", TableLayout_isPerBlock(point));
    for (unsigned i = 0; i < TRAIT_COUNT; i++)
        FlagSet_add(&builder->flags, String_format("KERNEL_%s", TRAIT_NAMES[i]).text,
                    Variant_hasAnyTrait(variant, 1U << i));
}

static void defineLoopMacros(SourceBuilder *builder, const KernelVariant *variant) {
    const Point *point = &variant->point;
    const OperationSpec operation = Element_getOperationSpec(point);
    const bool is16Bit = Scalar_getBitWidth(operation.scalarType) == 16;
    fprintf(builder->stream,
            "#define PATTERN_FEATURES %u\n#define INDICES_PER_LOAD %u\n#define WIDE_ROWS %d\n"
            "#define OPERATION_SPEC {Op(%d), ElementType(%d), OperandKind(%d)}\n",
            variant->featureMask, variant->runLength, point->indices && point->width > 1,
            (int)operation.op, (int)operation.scalarType, (int)operation.operand);
    FlagSet_add(&builder->flags, "TIMED", true);
    FlagSet_add(&builder->flags, "LATENCY", point->metric == METRIC_LATENCY);
    FlagSet_add(&builder->flags, "INDEXED", point->indices);
    FlagSet_add(&builder->flags, "LOADS_RUNS", variant->runLength > 1);
    FlagSet_add(&builder->flags, "CONSTANT_OPERAND",
                operation.operand == OPERAND_ONE || operation.operand == OPERAND_TINY);
    FlagSet_add(&builder->flags, "RESETS_SATURATED_SUM", is16Bit && operation.op == OP_ADD);
    FlagSet_add(&builder->flags, "HASHES_RETURNS", variant->hashesReturns);
    // BATCHED is false if a single update can be slow, because the deadline must then be checked
    // after each update. It is also false with `hashesReturns`, which only the unbatched loop
    // implements.
    FlagSet_add(
        &builder->flags, "BATCHED",
        !variant->hashesReturns && !variant->hasRetryLoop && point->space != SPACE_HOST &&
            point->build == BUILD_RELEASE &&
            (point->order == ORDER_RELAXED || Variant_hasAnyTrait(variant, TRAIT_NO_ATOMIC)));
}

static void appendUserSource(SourceBuilder *builder, const char *text) {
    leaveHarness(builder);
    if (!builder->listingError) // compiler messages then give the line in the kernel file
        fputs("#line 1 \"kernel\"\n", builder->stream);
    fprintf(builder->stream, "%s\n", String_skipByteOrderMark(text));
    if (!builder->listingError)
        fputs("#line 1 \"harness\"\n", builder->stream);
    enterHarness(builder);
}

static void appendIntegerAtomics(SourceBuilder *builder, const Point *point) {
    const char *opcode = "\" opcode \""; // splices the macro parameter into the string literal
    fprintf(builder->stream,
            "#define INTEGER_RED_PTX(opcode) \"%s\"\n#define INTEGER_ATOM_PTX(opcode) \"%s\"\n",
            Ptx_formatIntegerTemplate(point, opcode, false).text,
            Ptx_formatIntegerTemplate(point, opcode, true).text);
    APPEND_HARNESS(builder, "integer_atomics.cuh");
}

static void appendKernel(SourceBuilder *builder, const KernelVariant *variant) {
    APPEND_HARNESS(builder, "element.cuh", "atomics.cuh");
    if (Variant_hasAnyTrait(variant, TRAIT_COMBINES | TRAIT_SHARED_SLOTS))
        APPEND_HARNESS(builder, "aggregation.cuh");
    if (Variant_hasAnyTrait(variant, TRAIT_AS_INTEGER | TRAIT_TWO_WORDS))
        appendIntegerAtomics(builder, &variant->point);
    APPEND_HARNESS(builder, "kernel_base.cuh");
    appendUserSource(builder, variant->kernel.source);
}

static void defineBenchmarkMacros(SourceBuilder *builder, const KernelVariant *variant) {
    defineElementMacros(builder, &variant->point);
    defineAtomicMacros(builder, variant);
    defineLoopMacros(builder, variant);
    enterHarness(builder);
}

char *SourceBuilder_buildCacheKey(const KernelVariant *variant) {
    SourceBuilder builder;
    openBuilder(&builder, NULL);
    defineBenchmarkMacros(&builder, variant);
    fputs(variant->recordsTimeline ? "timeline\n" : "", builder.stream);
    fputs(variant->replaysSite ? "site replay\n" : "", builder.stream);
    fprintf(builder.stream, "%s\n%s", Knob_getChoiceName(KNOB_BUILD, variant->point.build),
            variant->kernel.source);
    return closeBuilder(&builder);
}

static char *buildBenchmark(const KernelVariant *variant, Error *listingError) {
    SourceBuilder builder;
    openBuilder(&builder, listingError);
    defineBenchmarkMacros(&builder, variant);
    APPEND_HARNESS(&builder, "enums.h", "address_pattern.h", "operand.h", "launch_params.h",
                   "clock.cuh");
    if (variant->hashesReturns)
        APPEND_HARNESS(&builder, "verify.h");
    appendKernel(&builder, variant);
    if (variant->recordsTimeline) {
        APPEND_HARNESS(&builder, "timeline_params.h", "timeline.cu");
        return closeBuilder(&builder);
    }
    if (variant->replaysSite) {
        APPEND_HARNESS(&builder, "site_replay_params.h", "site_replay.cu");
        return closeBuilder(&builder);
    }
    APPEND_HARNESS(&builder, "thread_work.cuh", "update_loop.cuh");
    if (variant->point.metric == METRIC_LATENCY)
        APPEND_HARNESS(&builder, "latency_probe.cuh");
    APPEND_HARNESS(&builder, "benchmark.cu");
    return closeBuilder(&builder);
}

char *SourceBuilder_buildBenchmark(const KernelVariant *variant) {
    return buildBenchmark(variant, NULL);
}

char *SourceBuilder_buildBenchmarkListing(const KernelVariant *variant, Error *error) {
    return buildBenchmark(variant, error);
}

char *SourceBuilder_buildSupportModule(SupportModuleId id) {
    SourceBuilder builder;
    openBuilder(&builder, NULL);
    enterHarness(&builder);
    APPEND_HARNESS(&builder, "enums.h", "address_pattern.h", "operand.h", "verify.h",
                   "launch_params.h", "clock.cuh");
    if (id == SUPPORT_MODULE_TIMER)
        APPEND_HARNESS(&builder, "timer.cu");
    else
        APPEND_HARNESS(&builder, "thread_work.cuh", "verify_common.cuh",
                       id == SUPPORT_MODULE_VERIFY ? "verify.cu" : "expected_values.cu");
    return closeBuilder(&builder);
}

char *SourceBuilder_buildExerciseHarness(const char *workloadSource) {
    SourceBuilder builder;
    openBuilder(&builder, NULL);
    APPEND_HARNESS(&builder, "enums.h", "address_pattern.h", "operand.h", "launch_params.h",
                   "exercise_params.h", "clock.cuh");
    appendUserSource(&builder, workloadSource);
    APPEND_HARNESS(&builder, "exercise.cu");
    return closeBuilder(&builder);
}

char *SourceBuilder_buildSolution(const char *solutionSource) {
    SourceBuilder builder;
    openBuilder(&builder, NULL);
    appendUserSource(&builder, solutionSource);
    return closeBuilder(&builder);
}

// The macros of a call follow a `struct Kernel` file, which may use the same names.
static void appendCallInterface(SourceBuilder *builder, const Point *point) {
    const uint32_t indexBits = point->indexbits;
    fprintf(builder->stream,
            "namespace scatter_call {\n\n"
            "#define WIDTH %uU // elements updated per index\n"
            "#define PITCH %uU // elements from one row of the output to the next\n"
            "#define DEFAULT_INDEX_TYPE %s\n\n",
            point->width, point->width * point->stride,
            indexBits == 8    ? "unsigned char"
            : indexBits == 16 ? "unsigned short"
            : indexBits == 64 ? "long long"
                              : "int");
    APPEND_HARNESS(builder, "scatter/call_plan.h", "scatter/call.cuh");
}

static void appendStrategy(SourceBuilder *builder, const KernelVariant *variant) {
    const Point *point = &variant->point;
    const ElementInfo element = Element_getInfo(point);
    APPEND_HARNESS(builder, "element.cuh");
    appendCallInterface(builder, point);
    fprintf(builder->stream,
            "#define COPIES %u\n#define PRECISION %d // significand bits\n"
            "#define PTX_ADD_TYPE \"%s%s\"\n\n",
            Variant_hasAnyTrait(variant, TRAIT_COPIES) ? point->copies : 0,
            element.isFloat ? Scalar_getPrecision(element.scalarType) : 1,
            element.sizeBytes == 2 ? "noftz." : "", Knob_getChoiceName(KNOB_TYPE, point->type));
    APPEND_HARNESS(builder, "scatter/vector_atomics.cuh", "scatter/fragment.cuh",
                   "scatter/destination.cuh", "scatter/grouping.cuh");
    appendUserSource(builder, variant->kernel.source);
}

static void appendKernelLoop(SourceBuilder *builder, const KernelVariant *variant,
                             const LaunchConfig *config) {
    const Point *point = &variant->point;
    appendKernel(builder, variant);
    appendCallInterface(builder, point);
    fprintf(builder->stream,
            "#define LAUNCH_BLOCK_SIZE %u\n#define BLOCKS_PER_SM %u\n"
            "#define LAUNCH_SHARED_BYTES %u\n#define INDICES_PER_LOAD %u\n",
            config->partition.blockSize, config->blocksPerSm, config->sharedBytes,
            Variant_hasAnyTrait(variant, TRAIT_RUNS) && point->width == 1 ? LAUNCH_RUN_LENGTH : 1);
    if (Variant_hasAnyTrait(variant, TRAIT_SHARED_SLOTS))
        fprintf(builder->stream, "#define SLOTS %u\n", config->slotCount);
    if (Variant_hasAnyTrait(variant, TRAIT_COPIES))
        fprintf(builder->stream, "#define COPIES %uU\n#define COPY_PITCH %uU\n", config->copyCount,
                config->copyPitch);
    APPEND_HARNESS(builder, "scatter/kernel_loop.cuh");
}

char *SourceBuilder_buildCall(const KernelVariant *variant, const LaunchConfig *config,
                              CallSourceForm form, Error *error) {
    const Point *point = &variant->point;
    SourceBuilder builder;
    openBuilder(&builder, form == CALL_SOURCE_MEASURED ? NULL : error);
    defineElementMacros(&builder, point);
    defineAtomicMacros(&builder, variant);
    FlagSet_add(&builder.flags, "TIMED", false);
    FlagSet_add(&builder.flags, "RESETS_SATURATED_SUM", false);
    FlagSet_add(&builder.flags, "HAS_VALUES", point->operand != OPERAND_ONE);
    FlagSet_add(&builder.flags, "HAS_COPIES",
                Variant_hasAnyTrait(variant, TRAIT_COPIES) && point->copies);
    enterHarness(&builder);
    fputc('\n', builder.stream);
    if (form == CALL_SOURCE_WITH_HOST)
        APPEND_HARNESS(&builder, "scatter/host_prologue.cuh");
    if (Variant_hasAnyTrait(variant, TRAIT_PASSES))
        appendStrategy(&builder, variant);
    else
        appendKernelLoop(&builder, variant, config);
    APPEND_HARNESS(&builder, "scatter/passes.cuh");
    fputs("} // namespace scatter_call\n", builder.stream);
    if (form == CALL_SOURCE_WITH_HOST)
        APPEND_HARNESS(&builder, "scatter/host_call.cuh");
    return closeBuilder(&builder);
}

char *SourceBuilder_buildCallWorkload(const Point *point) {
    SourceBuilder builder;
    openBuilder(&builder, NULL);
    defineElementMacros(&builder, point);
    fprintf(builder.stream, "#define OPERATION_SPEC {Op(%d), ElementType(%d)}\n", (int)point->op,
            (int)Element_getInfo(point).scalarType);
    FlagSet_add(&builder.flags, "TIMED", false);
    enterHarness(&builder);
    APPEND_HARNESS(&builder, "enums.h", "address_pattern.h", "operand.h", "clock.cuh",
                   "element.cuh", "scatter/workload_params.h", "scatter/workload.cu");
    return closeBuilder(&builder);
}
