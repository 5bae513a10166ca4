// Generates the inputs of a scatter call, verifies its output, and reads the timer around it. None
// of this shares code with the call.

constexpr OperationSpec OPERATION = OPERATION_SPEC;
#if IS_FLOAT
constexpr bool IS_FLOAT_SUM = OPERATION.op == OP_ADD;
#else
constexpr bool IS_FLOAT_SUM = false;
#endif

#define FOR_EACH_IN_GRID(i, begin, end)                                                            \
    for (size_t i = (begin) + blockIdx.x * blockDim.x + threadIdx.x; i < (end);                    \
         i += gridDim.x * blockDim.x)

// Returns the reference's form of `scalar`: a double for a floating-point sum, and otherwise a
// signed integer with the same order.
__device__ long long convertToReference(Scalar scalar) {
#if IS_FLOAT
    const long long bits = __double_as_longlong(toComputeType(scalar));
    return IS_FLOAT_SUM || bits >= 0 ? bits : bits ^ ~0ULL >> 1;
#else
    const bool isOrdered = OPERATION.op == OP_MIN || OPERATION.op == OP_MAX;
    return sizeof scalar == 8 && isOrdered ? scalar ^ 1ULL << 63 : (long long)scalar;
#endif
}

// A sum starts from 1, which detects a store in place of an add, unless its error is measured.
__device__ Scalar getInitialValue(const CallWorkloadParams &params) {
    const bool startsFromOne =
        OPERATION.op == OP_ADD && (!IS_FLOAT_SUM || params.data == CALL_DATA_EXACT);
    return startsFromOne ? toScalarType(1) : bitCast<Scalar>(IDENTITY_BITS);
}

extern "C" __global__ void generateRows(const CallWorkloadParams params) {
    const AddressPattern &pattern = params.pattern;
    FOR_EACH_IN_GRID(rowGroup, 0, params.rowGroupCount) {
        PatternState state = Pattern_initState(&pattern, rowGroup * pattern.width, 0);
        for (size_t i = rowGroup; i < params.endPosition; i += params.rowGroupCount)
            ((unsigned *)params.rows)[i] =
                (Pattern_getNextElement(&pattern, &state, 0) - pattern.offset) / pattern.pitch;
    }
}

extern "C" __global__ void convertIndices(const CallWorkloadParams params) {
    FOR_EACH_IN_GRID(i, 0, params.endPosition) {
        const unsigned long long row = ((unsigned *)params.rows)[i];
        for (unsigned byte = 0; byte < params.indexBytes; byte++)
            ((unsigned char *)params.indices)[i * params.indexBytes + byte] = row >> 8 * byte;
    }
}

__device__ Scalar generateValue(const CallWorkloadParams &params, size_t item) {
    const unsigned low = Hash_mix32(Hash_mix32(params.seed + (item >> 32)) ^ item),
                   high = Hash_mix32(~low);
    const long long bits = (unsigned long long)high << 32 | low;
#if IS_FLOAT
    if (params.data == CALL_DATA_RANDOM)
        return toScalarType(bits * 0x1p-63);
    // On average, an element has at most half as many nonzero operands as its significand allows.
    const double rowSize =
        ((double *)params.rowSizes)[((unsigned *)params.rows)[item / params.rowLength]];
    const bool isNonzero =
        low * 0x1p-32 * rowSize < 1ULL << (Scalar_getPrecision(OPERATION.scalarType) - 1);
    return toScalarType(!isNonzero ? 0 : high % 2 ? 1 : -1);
#else
    const Scalar bit = (Scalar)1 << low % (8 * sizeof bit); // random words would saturate at once
    return OPERATION.op == OP_OR ? bit : OPERATION.op == OP_AND ? ~bit : (Scalar)bits;
#endif
}

extern "C" __global__ void generateValues(const CallWorkloadParams params) {
    FOR_EACH_IN_GRID(item, 0, (size_t)params.endPosition * params.rowLength) {
        ((Scalar *)params.values)[item] = generateValue(params, item);
    }
}

extern "C" __global__ void resetTable(const CallWorkloadParams params) {
    FOR_EACH_IN_GRID(i, 0, params.tableLength) {
        ((Scalar *)params.table)[i] = getInitialValue(params);
    }
}

extern "C" __global__ void resetReference(const CallWorkloadParams params) {
    FOR_EACH_IN_GRID(i, 0, params.tableLength) {
        ((long long *)params.reference)[i] = convertToReference(getInitialValue(params));
    }
}

__device__ void updateReference(long long *address, long long operand) {
    switch (OPERATION.op) {
    case OP_MIN: atomicMin(address, operand); break;
    case OP_MAX: atomicMax(address, operand); break;
    case OP_AND: atomicAnd(address, operand); break;
    case OP_OR: atomicOr(address, operand); break;
    case OP_XOR: atomicXor(address, operand); break;
    default:
        if (IS_FLOAT_SUM)
            atomicAdd((double *)address, __longlong_as_double(operand));
        else
            atomicAdd((unsigned long long *)address, operand);
    }
}

extern "C" __global__ void accumulateReference(const CallWorkloadParams params) {
    FOR_EACH_IN_GRID(item, (size_t)params.firstPosition * params.rowLength,
                     (size_t)params.endPosition * params.rowLength) {
        const size_t row = ((unsigned *)params.rows)[item / params.rowLength];
        updateReference((long long *)params.reference + params.outOffset + row * params.rowPitch +
                            item % params.rowLength,
                        convertToReference(params.hasValues ? ((Scalar *)params.values)[item]
                                                            : toScalarType(1)));
    }
}

extern "C" __global__ void compareTable(const CallWorkloadParams params) {
    CallTotals totals = {};
    FOR_EACH_IN_GRID(i, 0, params.tableLength) {
        const Scalar scalar = ((Scalar *)params.table)[i];
        const long long actual = convertToReference(scalar),
                        expected = ((long long *)params.reference)[i];
        totals.tableHash +=
            (unsigned long long)Hash_mix32(Hash_mix32(i) ^ actual >> 32) * (actual | 1) + actual;
        if (!IS_FLOAT_SUM) {
            totals.mismatchCount += sizeof scalar == 4 && OPERATION.op == OP_ADD
                                        ? (unsigned)(actual ^ expected) != 0
                                        : actual != expected;
            continue;
        }
        const double sum = __longlong_as_double(actual), reference = __longlong_as_double(expected),
                     error = isfinite(sum) ? sum - reference : reference;
        // A sum of ones is exact only while it fits in the significand. It can also overflow f16.
        if (fabs(reference) <= 1ULL << Scalar_getPrecision(OPERATION.scalarType))
            totals.mismatchCount +=
                params.data == CALL_DATA_EXACT ? sum != reference : !isfinite(sum);
        totals.squaredError += error * error;
        totals.squaredReference += reference * reference;
    }
    CallTotals *output = (CallTotals *)params.totals;
    if (totals.mismatchCount)
        atomicAdd(&output->mismatchCount, totals.mismatchCount);
    if (IS_FLOAT_SUM) {
        atomicAdd(&output->tableHash, totals.tableHash);
        atomicAdd(&output->squaredError, totals.squaredError);
        atomicAdd(&output->squaredReference, totals.squaredReference);
    }
}

extern "C" __global__ void recordCallStart(CallTimestamps *output, unsigned long long tickMask) {
    output->startNs = readGlobalTimer(tickMask);
}

// Also measures the SM clock, between two ticks of the timer.
extern "C" __global__ void recordCallEnd(CallTimestamps *output, unsigned long long tickMask) {
    constexpr unsigned CLOCK_INTERVAL_NS = 8000;
    const auto waitUntilAfter = [=](unsigned long long timeNs) {
        unsigned long long nowNs;
        do
            nowNs = readGlobalTimer(tickMask);
        while (nowNs <= timeNs && timeNs - nowNs <= CLOCK_INTERVAL_NS);
        return nowNs;
    };
    const unsigned long long endNs = readGlobalTimer(tickMask), firstNs = waitUntilAfter(endNs);
    const unsigned firstCycle = readCycleCounter();
    const unsigned long long lastNs = waitUntilAfter(firstNs + CLOCK_INTERVAL_NS);
    output->clockMhz = 1e3 * (readCycleCounter() - firstCycle) / (lastNs - firstNs);
    output->endNs = endNs;
}
