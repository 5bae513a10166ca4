// The timed loop: generates the address and operand of each update, and controls the number of
// updates in flight.

constexpr OperationSpec BENCHMARK_OPERATION = OPERATION_SPEC;

struct UpdateGenerator {
    const LaunchParams &launch;
    ThreadWork work;
    PatternState patternState;
    Value constantOperand; // operand of every update if CONSTANT_OPERAND is set

    __device__ UpdateGenerator(const LaunchParams &launch)
        : launch(launch),
          work(computeThreadWork(launch.partition, getRotatedBlockIndex(launch), threadIdx.x)),
          patternState(Pattern_initState(&launch.pattern, work.threadId, work.rngStream)),
          constantOperand(convertToValue(launch.opaqueOne)) {}

    __device__ Value convertToValue(unsigned long long integer) const {
#if IS_F64
        return Operand_getMagnitude(BENCHMARK_OPERATION, integer) *
               (Operand_isNegative(BENCHMARK_OPERATION, integer) ? -launch.operandScale
                                                                 : launch.operandScale);
#elif IS_FLOAT
        const float magnitude = (unsigned)integer * (float)launch.operandScale;
        return splat(toScalarType(Operand_isNegative(BENCHMARK_OPERATION, integer) ? -magnitude
                                                                                   : magnitude));
#else
        return splat((Scalar)integer);
#endif
    }

    __device__ Value getOperand(unsigned step) const {
        if (ADDS_LITERAL_ONE) // a compile-time constant, as in a typical histogram kernel
            return splat(toScalarType(1));
#if CONSTANT_OPERAND
        return constantOperand;
#else
        OperationSpec operation = BENCHMARK_OPERATION;
        operation.sign = launch.operandSign;
        return convertToValue(Operand_generateInteger(operation, launch.pattern.seed,
                                                      getUpdateIndex(launch, work, step)));
#endif
    }

    // `batchOffset` must equal `step` modulo LAUNCH_BATCH_SIZE. It is a separate parameter because
    // it is a compile-time constant in an unrolled loop.
    __device__ unsigned getNextElement(unsigned step, unsigned batchOffset) {
#if INDEXED
        return mapItemToElement(launch, WIDE_ROWS ? launch.pattern.width : 1,
                                getItemIndex(work, INDICES_PER_LOAD, step));
#else
        return Pattern_getNextElement(&launch.pattern, &patternState, batchOffset);
#endif
    }

    __device__ void getNextBatch(unsigned step, unsigned elements[LAUNCH_BATCH_SIZE]) {
#if LOADS_RUNS
        const uint4 *runs = (const uint4 *)launch.indices;
        const uint4 firstRun =
            __ldg(runs + getItemIndex(work, INDICES_PER_LOAD, step) / INDICES_PER_LOAD);
        const uint4 secondRun =
            __ldg(runs +
                  getItemIndex(work, INDICES_PER_LOAD, step + INDICES_PER_LOAD) / INDICES_PER_LOAD);
        const unsigned indices[] = {firstRun.x,  firstRun.y,  firstRun.z,  firstRun.w,
                                    secondRun.x, secondRun.y, secondRun.z, secondRun.w};
#pragma unroll
        for (unsigned i = 0; i < LAUNCH_BATCH_SIZE; i++)
            elements[i] = launch.pattern.offset + indices[i] * launch.pattern.pitch;
#else
#pragma unroll
        for (unsigned i = 0; i < LAUNCH_BATCH_SIZE; i++)
            elements[i] = getNextElement(step + i, i);
        // With PATTERN_REUSE_ADDRESS, all addresses in a batch are equal, and the compiler would
        // merge identical `and` or `or` atomics. Adding opaqueZero prevents that.
        if (PATTERN_HAS_FEATURE(&launch.pattern, PATTERN_REUSE_ADDRESS) &&
            BENCHMARK_OPERATION.op != OP_ADD)
            for (unsigned i = 1; i < LAUNCH_BATCH_SIZE; i++)
                elements[i] = elements[i - 1] + launch.opaqueZero;
#endif
    }
};

// Per-thread counters of the timed loop.
struct ThreadStats {
    unsigned stepCount = 0;         // completed updates, including the warm-up
    unsigned warmupUpdateCount = 0; // updates completed during the warm-up
    // Accumulates every return value to keep it live: the compiler converts an `atom` whose result
    // is unused to `red`.
    unsigned resultSink = 0;
#if HASHES_RETURNS
    unsigned long long returnChecksum = 0; // this thread's part of LaunchStats.returnChecksum
#endif
};

struct ReturnValue {
    Word word;

    __device__ unsigned foldTo32Bits() const {
#if WORD_128
        return word >> 96 ^ word >> 64 ^ word >> 32 ^ word;
#elif WORD_64
        return word >> 32 ^ word;
#else
        return word;
#endif
    }
};

__device__ __forceinline__ ReturnValue applyUpdate(Kernel &kernel, unsigned element, Value value) {
#if KERNEL_RETURNS && !KERNEL_DEFERS_RETURN
    return {bitCast<Word>(kernel.update(element, value))};
#else
    kernel.update(element, value);
    return {};
#endif
}

#if HASHES_RETURNS
// Hashes the transition of `element` from `oldValue` to combine(oldValue, operand). A vector is
// hashed per component, because a vector atomic is atomic only per component.
__device__ unsigned long long hashUpdate(const LaunchParams &launch, size_t element, Value oldValue,
                                         Value operand) {
#if PER_BLOCK
    element += blockIdx.x * launch.elementCount; // index in the global copy of all tables
#endif
    struct ComponentArray {
        Scalar components[VALUE_COMPONENT_COUNT];
    };
    const ComponentArray oldArray = bitCast<ComponentArray>(oldValue),
                         newArray = bitCast<ComponentArray>(combine(oldValue, operand));
    unsigned long long hashSum = 0;
    for (int i = 0; i < VALUE_COMPONENT_COUNT; i++)
        hashSum += Verify_hashTransition(element * VALUE_COMPONENT_COUNT + i,
                                         bitCast<unsigned long long>(oldArray.components[i]),
                                         bitCast<unsigned long long>(newArray.components[i]));
    return hashSum;
}

#endif
// Records the update of `element` by `operand`. Returns false if the deadline aborted its retry
// loop.
__device__ __forceinline__ bool recordUpdate(const Kernel &kernel, const LaunchParams &launch,
                                             ThreadStats &threadStats, unsigned element,
                                             Value operand, ReturnValue returnValue) {
    threadStats.resultSink ^= returnValue.foldTo32Bits();
    if (kernel.deadline.retryAborted)
        return false;
#if HASHES_RETURNS
    threadStats.returnChecksum +=
        hashUpdate(launch, element, bitCast<Value>(returnValue.word), operand);
#endif
    threadStats.stepCount++;
    threadStats.warmupUpdateCount += !kernel.deadline.isPastWarmup();
    return true;
}

// Applies one update. Returns false if the deadline aborted its retry loop.
__device__ __forceinline__ bool applyNextUpdate(Kernel &kernel, UpdateGenerator &generator,
                                                ThreadStats &threadStats) {
    const unsigned step = threadStats.stepCount;
    const unsigned element = generator.getNextElement(step, step);
    const Value operand = generator.getOperand(step);
    return recordUpdate(kernel, generator.launch, threadStats, element, operand,
                        applyUpdate(kernel, element, operand));
}

#if KERNEL_ROUNDS
// Runs one round, in which the thread applies one update if `isActive`.
__device__ __forceinline__ void applyRound(Kernel &kernel, UpdateGenerator &generator,
                                           ThreadStats &threadStats, bool isActive) {
#if KERNEL_DEFERS_RETURN
    const unsigned step = threadStats.stepCount;
    const unsigned element = isActive ? generator.getNextElement(step, step) : NO_INDEX;
    const Value operand = isActive ? generator.getOperand(step) : identity();
    if (isActive)
        kernel.update(element, operand);
    __syncthreads();
    const ReturnValue returnValue = {bitCast<Word>(kernel.afterRound())};
    if (isActive)
        recordUpdate(kernel, generator.launch, threadStats, element, operand, returnValue);
#else
    if (isActive)
        applyNextUpdate(kernel, generator, threadStats);
    __syncthreads();
    kernel.afterRound();
#endif
}
#endif

#if KERNEL_RETURNS
// Applies LAUNCH_BATCH_SIZE updates in groups of IN_FLIGHT_COUNT (32 bytes of return values). The
// thread issues a whole group and then waits for all of its results.
//
// Otherwise the compiler would wait after 1 to 7 updates, depending on register pressure. To force
// the group size, the results are folded into resultSink in reverse order by a function that,
// unlike xor, is not associative, and the first address of the next group depends on resultSink.
__device__ __forceinline__ void applyBatch(Kernel &kernel, UpdateGenerator &generator,
                                           ThreadStats &threadStats) {
    constexpr unsigned IN_FLIGHT_WORDS = 8, WORDS_PER_RESULT = sizeof(Word) / 4,
                       IN_FLIGHT_COUNT = IN_FLIGHT_WORDS / WORDS_PER_RESULT;
    unsigned elements[LAUNCH_BATCH_SIZE];
    generator.getNextBatch(threadStats.stepCount, elements);
#pragma unroll
    for (unsigned groupStart = 0; groupStart < LAUNCH_BATCH_SIZE; groupStart += IN_FLIGHT_COUNT) {
        unsigned words[IN_FLIGHT_WORDS];
        if (groupStart)
            elements[groupStart] ^= threadStats.resultSink & generator.launch.opaqueZero;
#pragma unroll
        for (unsigned i = 0; i < IN_FLIGHT_COUNT; i++) {
            const Word word =
                applyUpdate(kernel, elements[groupStart + i],
                            generator.getOperand(threadStats.stepCount + groupStart + i))
                    .word;
#pragma unroll
            for (unsigned wordIndex = 0; wordIndex < WORDS_PER_RESULT; wordIndex++)
                words[i * WORDS_PER_RESULT + wordIndex] = word >> 32 * wordIndex;
        }
#pragma unroll
        for (unsigned i = IN_FLIGHT_WORDS; i > 0; i -= 2) // lookup table 0xe8 is bitwise majority
            asm("lop3.b32 %0, %0, %1, %2, 0xe8;"
                : "+r"(threadStats.resultSink)
                : "r"(words[i - 1]), "r"(words[i - 2]));
    }
    threadStats.stepCount += LAUNCH_BATCH_SIZE;
}
#else
__device__ __forceinline__ void applyBatch(Kernel &kernel, UpdateGenerator &generator,
                                           ThreadStats &threadStats) {
    unsigned elements[LAUNCH_BATCH_SIZE];
    generator.getNextBatch(threadStats.stepCount, elements);
#pragma unroll
    for (unsigned i = 0; i < LAUNCH_BATCH_SIZE; i++)
        kernel.update(elements[i], generator.getOperand(threadStats.stepCount + i));
    threadStats.stepCount += LAUNCH_BATCH_SIZE;
}
#endif

__device__ __forceinline__ ThreadStats applyAllUpdates(Kernel &kernel, UpdateGenerator &generator,
                                                       unsigned updateCount) {
    ThreadStats threadStats;
#if KERNEL_ROUNDS
    for (;;) {
        const bool isActive =
            threadStats.stepCount < updateCount && !kernel.deadline.checkExpired();
        if (!__syncthreads_or(isActive))
            break;
        applyRound(kernel, generator, threadStats, isActive);
    }
#else
#if BATCHED
    // Reading the cycle counter has a high latency, so `isExpired` is tested only after the batch,
    // and the batch does not stall on the read.
#pragma unroll 1
    for (bool isExpired = false;
         !isExpired && threadStats.stepCount + LAUNCH_BATCH_SIZE <= updateCount;) {
        isExpired = kernel.deadline.checkExpired();
        applyBatch(kernel, generator, threadStats);
    }
#endif
#pragma unroll 1
    while (threadStats.stepCount < updateCount && !kernel.deadline.checkExpired() &&
           applyNextUpdate(kernel, generator, threadStats))
        continue;
#endif
    return threadStats;
}
