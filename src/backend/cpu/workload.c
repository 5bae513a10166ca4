#include "backend/cpu/workload.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/element_type.h"

enum { PAGE_BYTES = 4096, HEARTBEAT_INTERVAL_ITERATIONS = 1 << 16 };

static size_t getElementBytes(const Workload *workload) {
    return (size_t)Scalar_getBitWidth(workload->loop.operation.scalarType) / 8;
}

// A cgroup limit may be far below physical memory, and exceeding it kills the process, so use at
// most 4 GiB or a quarter of physical memory.
static double getMemoryLimitBytes(void) {
    return fmin(4.0 * (1 << 30), (double)sysconf(_SC_PHYS_PAGES) * (double)getpagesize() / 4);
}

bool Workload_open(Workload *workload, const Point *point, const Indices *orderedIndices,
                   Error *error) {
    const uint32_t threadCount = point->warps;
    *workload = (Workload){
        .loop = {point->kernel, point->order, Element_getOperationSpec(point), NULL, NULL},
        .threadCount = threadCount,
        .indices = orderedIndices ? orderedIndices->items : NULL,
        .fixedUpdateCount =
            orderedIndices ? (uint64_t)orderedIndices->count * point->width : point->updates,
    };
    TableLayout *layout = &workload->layout;
    if (!TableLayout_compute(layout, point, (ThreadCounts){1, 1, threadCount},
                             orderedIndices ? orderedIndices->max + 1ULL : 0, error))
        return false;

    const bool usesLocks = workload->loop.kernel == KERNEL_LOCK;
    const size_t tableBytes =
        (layout->elementCount * getElementBytes(workload) / PAGE_BYTES + 1) * PAGE_BYTES;
    workload->expectedValueCount = (layout->elementCount - layout->pattern.offset) / point->stride;
    const double requiredBytes = (double)(tableBytes * (1 + usesLocks) +
                                          workload->expectedValueCount * sizeof(ExpectedValue));
    if (requiredBytes > getMemoryLimitBytes())
        return FAIL(
            error, ERROR_UNSUPPORTED,
            "the table and its expected values would need %s, above the CPU backend's limit of "
            "%s; lower --stride or the number of addresses",
            String_formatBytes(requiredBytes).text, String_formatBytes(getMemoryLimitBytes()).text);
    workload->loop.table = aligned_alloc(PAGE_BYTES, tableBytes);
    workload->loop.locks = usesLocks ? aligned_alloc(PAGE_BYTES, tableBytes) : NULL;
    workload->expectedValues = malloc(workload->expectedValueCount * sizeof(ExpectedValue));
    return (workload->loop.table && (!usesLocks || workload->loop.locks) &&
            workload->expectedValues) ||
           FAIL(error, ERROR_FAILED, "cannot allocate %s", String_formatBytes(requiredBytes).text);
}

void Workload_close(Workload *workload) {
    free(workload->loop.table);
    free(workload->loop.locks);
    free(workload->expectedValues);
}

// Checks for cancellation whenever `iteration` is a multiple of HEARTBEAT_INTERVAL_ITERATIONS.
static bool shouldContinue(const MeasureRequest *request, uint64_t iteration) {
    return iteration % HEARTBEAT_INTERVAL_ITERATIONS != 0 ||
           MeasureRequest_heartbeatAndCheckActive(request);
}

static void fillMemory(void *memory, size_t byteCount, uint64_t word,
                       const MeasureRequest *request) {
    uint64_t page[PAGE_BYTES / sizeof word];
    for (size_t i = 0; i < PAGE_BYTES / sizeof word; i++)
        page[i] = word;
    for (size_t offset = 0; offset < byteCount && shouldContinue(request, offset);
         offset += PAGE_BYTES)
        memcpy((char *)memory + offset, page,
               byteCount - offset < PAGE_BYTES ? byteCount - offset : PAGE_BYTES);
}

void Workload_reset(const Workload *workload, const MeasureRequest *request) {
    const uint64_t identity = Operand_getIdentityBits(workload->loop.operation);
    const size_t tableBytes = workload->layout.elementCount * getElementBytes(workload);
    if (workload->loop.locks)
        fillMemory(workload->loop.locks, tableBytes, 0, request);
    fillMemory(workload->loop.table, tableBytes,
               getElementBytes(workload) == 8 ? identity : identity << 32 | identity, request);
}

static uint64_t getFirstRow(const Workload *workload, uint32_t threadIndex) {
    const AddressPattern *pattern = &workload->layout.pattern;
    return TableLayout_getFirstRow(pattern, workload->fixedUpdateCount / pattern->width,
                                   workload->threadCount, threadIndex);
}

uint64_t Workload_getThreadUpdateCount(const Workload *workload, uint32_t threadIndex) {
    const uint32_t width = workload->layout.pattern.width;
    return getFirstRow(workload, threadIndex + width) - getFirstRow(workload, threadIndex) +
           (threadIndex < workload->fixedUpdateCount % width);
}

UpdateIterator Workload_createIterator(const Workload *workload, uint32_t threadIndex) {
    const AddressPattern *pattern = &workload->layout.pattern;
    const uint32_t *indices =
        workload->indices ? workload->indices + getFirstRow(workload, threadIndex) : NULL;
    return (UpdateIterator){Pattern_initState(pattern, threadIndex, 0), indices, threadIndex, 0};
}

static inline uint32_t getNextElement(const AddressPattern *pattern, UpdateIterator *iterator) {
    const uint64_t step = iterator->step++;
    return iterator->indices
               ? iterator->patternState.contendedBase + iterator->indices[step] * pattern->pitch
               : Pattern_getNextElement(pattern, &iterator->patternState, (unsigned)step);
}

static inline uint64_t generateIntegerOperand(const Workload *workload, uint32_t threadIndex,
                                              uint64_t step) {
    return Operand_generateInteger(workload->loop.operation, workload->layout.pattern.seed,
                                   (unsigned)(step * workload->threadCount + threadIndex));
}

void Workload_generateUpdates(const Workload *workload, UpdateIterator *iterator,
                              UpdateBuffer *buffer, uint32_t begin, uint32_t end) {
    const OperationSpec operation = workload->loop.operation;
    const bool hasVaryingOperand =
        Operand_isRandom(operation) || operation.operand == OPERAND_RISING;
    const double scale = ldexp(1, Operand_getExponent(operation));
    buffer->operandMask = hasVaryingOperand ? UINT32_MAX : 0;
    for (uint32_t i = hasVaryingOperand ? begin : 0; i < (hasVaryingOperand ? end : 1); i++) {
        const uint64_t integerOperand =
            generateIntegerOperand(workload, iterator->threadIndex, iterator->step + i - begin);
        buffer->operands[i] =
            Scalar_getPrecision(operation.scalarType)
                ? Float_encodeBits(
                      operation.scalarType,
                      (double)Operand_getMagnitude(operation, integerOperand) *
                          (Operand_isNegative(operation, integerOperand) ? -scale : scale))
                : integerOperand;
    }
    const AddressPattern pattern = workload->layout.pattern;
    UpdateIterator localIterator = *iterator; // a copy that the stores below cannot alias
    for (uint32_t i = begin; i < end; i++)
        buffer->elementIndices[i] = getNextElement(&pattern, &localIterator);
    *iterator = localIterator;
}

static uint64_t readElementBits(const Workload *workload, uint32_t elementIndex) {
    return getElementBytes(workload) == 8 ? ((const uint64_t *)workload->loop.table)[elementIndex]
                                          : ((const uint32_t *)workload->loop.table)[elementIndex];
}

static void accumulateExpectedValues(const Workload *workload, uint32_t threadIndex,
                                     uint64_t updateCount, const MeasureRequest *request) {
    const AddressPattern pattern = workload->layout.pattern;
    const OperationSpec operation = workload->loop.operation;
    UpdateIterator iterator = Workload_createIterator(workload, threadIndex);
    for (uint64_t step = 0; step < updateCount && shouldContinue(request, step); step++) {
        const uint32_t elementIndex = getNextElement(&pattern, &iterator);
        const size_t row = (elementIndex - pattern.offset) / pattern.pitch;
        const uint64_t finalBits =
            operation.op == OP_EXCH ? readElementBits(workload, elementIndex) : 0;
        ExpectedValue_merge(
            operation, &workload->expectedValues[row * pattern.width + threadIndex % pattern.width],
            ExpectedValue_createFromUpdate(
                operation, generateIntegerOperand(workload, threadIndex, step), finalBits));
    }
}

VerifyTotals Workload_verify(const Workload *workload, const uint64_t *threadUpdateCounts,
                             const MeasureRequest *request) {
    fillMemory(workload->expectedValues, workload->expectedValueCount * sizeof(ExpectedValue), 0,
               request);
    for (uint32_t threadIndex = 0; threadIndex < workload->threadCount; threadIndex++)
        accumulateExpectedValues(workload, threadIndex, threadUpdateCounts[threadIndex], request);

    const AddressPattern pattern = workload->layout.pattern;
    const uint64_t identity = Operand_getIdentityBits(workload->loop.operation);
    const ExpectedValue *expected = workload->expectedValues;
    VerifyTotals totals = {0};
    uint32_t rowStart = pattern.offset;
    for (uint32_t elementIndex = 0;
         elementIndex < workload->layout.elementCount && shouldContinue(request, elementIndex);
         elementIndex++) {
        const uint64_t bits = readElementBits(workload, elementIndex);
        if (elementIndex == rowStart + pattern.pitch)
            rowStart = elementIndex;
        if (elementIndex >= rowStart && elementIndex < rowStart + pattern.width) {
            Verify_checkComponent(workload->loop.operation, *expected++, bits, &totals);
            Verify_updateChecksum(workload->loop.operation, bits, elementIndex, &totals);
        } else {
            totals.mismatchCount += bits != identity;
        }
    }
    return totals;
}
