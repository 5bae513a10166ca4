// clearTable initializes the table before a benchmark launch. verifyTable compares one window of
// the table with the output of computeExpected.

extern "C" __global__ void clearTable(const __grid_constant__ LaunchParams launch,
                                      const __grid_constant__ VerifyParams params) {
    const unsigned long long bits = Operand_getIdentityBits(params.operation);
    GRID_STRIDE_LOOP(denseIndex, params) {
        const size_t element = mapDenseIndexToElement(params, denseIndex);
#pragma unroll 1
        for (size_t component = element * params.componentCount;
             component < (element + 1) * params.componentCount; component++) {
            switch (Scalar_getBitWidth(params.operation.scalarType)) {
            case 16: ((unsigned short *)launch.table)[component] = bits; break;
            case 32: ((unsigned *)launch.table)[component] = bits; break;
            default: ((unsigned long long *)launch.table)[component] = bits; break;
            }
        }
        if (launch.locks)
            ((unsigned *)launch.locks)[element] = 0;
    }
}

template <typename T> __device__ void reduceAndAtomicAdd(T *total, T value) {
#pragma unroll 1
    for (int laneOffset = 16; laneOffset; laneOffset /= 2)
        value += __shfl_down_sync(~0U, value, laneOffset);
    if (threadIdx.x % 32 == 0 && value)
        atomicAdd(total, value);
}

extern "C" __global__ void verifyTable(const __grid_constant__ LaunchParams launch,
                                       const __grid_constant__ VerifyParams params) {
    VerifyTotals threadTotals = {};
    GRID_STRIDE_LOOP(windowOffset, params) {
        const size_t firstComponent =
            (size_t)mapDenseIndexToElement(params, params.windowBegin + windowOffset) *
            params.componentCount;
#pragma unroll 1
        for (unsigned component = 0; component < params.componentCount; component++) {
            const unsigned long long bits =
                readComponent(launch, params, firstComponent + component);
            Verify_updateChecksum(params.operation, bits, firstComponent + component,
                                  &threadTotals);
            if (!params.expectedValues)
                continue;
            Verify_checkComponent(params.operation,
                                  ((const ExpectedValue *)params.expectedValues)[windowOffset],
                                  bits, &threadTotals);
            // All components receive the same operand, so unequal components indicate a torn
            // (non-atomic) exchange.
            threadTotals.mismatchCount += params.operation.op == OP_EXCH &&
                                          bits != readComponent(launch, params, firstComponent);
        }
    }
    VerifyTotals *totals = (VerifyTotals *)params.totals;
    reduceAndAtomicAdd(&totals->updateCount, threadTotals.updateCount);
    reduceAndAtomicAdd(&totals->mismatchCount, threadTotals.mismatchCount);
    reduceAndAtomicAdd(&totals->roundedCount, threadTotals.roundedCount);
    reduceAndAtomicAdd(&totals->checksum, threadTotals.checksum);
    reduceAndAtomicAdd(&totals->largeSumCount, threadTotals.largeSumCount);
    reduceAndAtomicAdd(&totals->lostUpdates, threadTotals.lostUpdates);
    reduceAndAtomicAdd(&totals->absoluteError, threadTotals.absoluteError);
    reduceAndAtomicAdd(&totals->exactSum, threadTotals.exactSum);
}
