#include "backend/cpu/diagnostics.h"

#include <stdio.h>

#include "config/element_type.h"
#include "config/value_list.h"

static const char *getUnsupportedReason(const Point *point, KnobId id,
                                        const CpuTopology *topology) {
    const uint32_t threadCount = point->warps, kernel = point->kernel;
    const ElementInfo element = Element_getInfo(point);
    const Knob *knob = Knob_get(id);
    if (!knob->isUsedOnCpu)
        return knob->cpuUnsupportedReason ? knob->cpuUnsupportedReason
                                          : "the knob applies to GPUs only";
    switch (id) {
    case KNOB_WARPS:
        return threadCount < 1 || threadCount > topology->cpuCount
                   ? "each thread needs a dedicated CPU"
                   : NULL;
    case KNOB_KERNEL:
        return kernel > KERNEL_LOCK ? "it supports red, atom, plain, cas and lock" : NULL;
    case KNOB_TYPE:
        return element.componentCount > 1 || element.sizeBytes < 4
                   ? "it supports u32, s32, u64, f32 and f64"
                   : NULL;
    case KNOB_WIDTH:
        return threadCount % point->width
                   ? "a row needs one thread per element, so --warps must be a multiple of --width"
                   : NULL;
    case KNOB_ORDER:
        if (kernel == KERNEL_LOCK)
            return "a lock always uses acquire and release ordering";
        return kernel == KERNEL_PLAIN ? "a plain update has no memory order" : NULL;
    default: return NULL;
    }
}

bool Diagnostics_checkSupport(Result *result, const CpuTopology *topology) {
    const Point *point = &result->point;
    for (KnobId id = 0; id < KNOB_COUNT; id++) {
        const bool isSpecified = Point_isKnobActive(point, id) && !Point_hasDefaultValue(point, id);
        const char *reason =
            isSpecified || id == KNOB_WARPS ? getUnsupportedReason(point, id, topology) : NULL;
        if (reason) {
            Result_setError(result, STATUS_UNSUPPORTED, "no --%s %s on the CPU backend: %s",
                            Knob_get(id)->name,
                            KnobValue_format(id, Point_getValue(point, id)).text, reason);
            return false;
        }
    }
    const char *reason = point->operand == OPERAND_LOADED
                             ? "--operand loaded times a scatter call, which needs a GPU"
                             : Element_getInvalidReason(point);
    if (reason)
        Result_setError(result, STATUS_UNSUPPORTED, "%s", reason);
    return !reason;
}

// Whether the private addresses of any two consecutive threads are on the same cache line.
static bool hasFalseSharing(const Workload *workload, uint32_t elementsPerLine) {
    const AddressPattern *pattern = &workload->layout.pattern;
    for (uint32_t threadIndex = 1; threadIndex < workload->threadCount; threadIndex++)
        if (Pattern_initState(pattern, threadIndex, 0).privateElement / elementsPerLine ==
            Pattern_initState(pattern, threadIndex - 1, 0).privateElement / elementsPerLine)
            return true;
    return false;
}

static ShortString describeTrueSharing(const Point *point, const Workload *workload) {
    const AddressPattern *pattern = &workload->layout.pattern;
    if (workload->threadCount == pattern->width)
        return String_format("Each of the %u threads updates a different element of the same rows, "
                             "so they write adjacent addresses.",
                             workload->threadCount);
    enum { MIN_PRIVATE_CACHE_BYTES = 256 << 10 }; // a lower bound on per-core cache size
    const double spanBytes =
        (double)workload->layout.contendedElementCount * Element_getInfo(point).sizeBytes;
    if (spanBytes > MIN_PRIVATE_CACHE_BYTES)
        return String_format("The contended addresses span %s, so cache capacity may matter as "
                             "much as cache line contention.",
                             String_formatBytes(spanBytes).text);
    return String_format("True sharing: %s %% of updates go to %u contended %s%s, and only one "
                         "core can write a cache line at a time.",
                         KnobValue_format(KNOB_CONFLICT, Point_getValue(point, KNOB_CONFLICT)).text,
                         pattern->targetCount, pattern->width > 1 ? "row" : "address",
                         pattern->targetCount == 1 ? ""
                         : pattern->width > 1      ? "s"
                                                   : "es");
}

static ShortString describeSharing(const Point *point, const Workload *workload,
                                   uint32_t lineBytes) {
    const uint32_t elementBytes = Element_getInfo(point).sizeBytes;
    const double conflictPct = point->conflict;
    if (workload->threadCount == 1)
        return String_format("One thread: no other core contends for its cache lines.");
    if (workload->indices)
        return String_format("The %u threads partition the indices, and contend wherever their "
                             "partitions access the same cache line.",
                             workload->threadCount);
    if (conflictPct < 100 && lineBytes >= elementBytes &&
        hasFalseSharing(workload, lineBytes / elementBytes))
        return String_format("False sharing: private addresses share %u-byte cache lines, which "
                             "only one core can write at a time.%s",
                             lineBytes,
                             conflictPct > 0 ? " Contended updates add true sharing." : "");
    if (conflictPct > 0)
        return describeTrueSharing(point, workload);
    // With --footprint, rows smaller than a cache line have a different alignment in each pass.
    const AddressPattern *pattern = &workload->layout.pattern;
    if (lineBytes < elementBytes ||
        (pattern->passCount > 1 && pattern->pitch * elementBytes < lineBytes))
        return (ShortString){""};
    return String_format(
        "Private lines: no two of the %u threads write the same %u-byte cache line.",
        workload->threadCount, lineBytes);
}

static bool isCompiledAsCasLoop(__attribute__((unused)) const LoopParams *loop) {
#if defined(__x86_64__) || defined(__i386__)
    const Op op = loop->operation.op;
    return loop->kernel == KERNEL_ATOM && (op == OP_AND || op == OP_OR || op == OP_XOR);
#else
    return false;
#endif
}

void Diagnostics_annotateResult(Result *result, const Workload *workload,
                                const CpuTopology *topology) {
    const Point *point = &result->point;
    const LoopParams *loop = &workload->loop;
    const char *opName = Knob_getChoiceName(KNOB_OP, point->op);
    snprintf(result->explanation, sizeof result->explanation, "%s",
             describeSharing(point, workload, topology->cacheLineBytes).text);
    if (loop->kernel != KERNEL_CAS && UpdateLoop_usesCas(loop))
        Result_appendNote(result, "a CAS loop: C11 has no atomic %s for %s", opName,
                          Knob_getChoiceName(KNOB_TYPE, point->type));
    else if (isCompiledAsCasLoop(loop))
        Result_appendNote(result, "a CAS loop: x86 has no atomic %s that returns the old value",
                          opName);
    if (loop->operation.op == OP_INC)
        Result_appendNote(result, "inc is emulated as an add of 1");
    if (workload->threadCount > topology->coreCount)
        Result_appendNote(result, "%u threads share %u core%s", workload->threadCount,
                          topology->coreCount, topology->coreCount == 1 ? "" : "s");
}
