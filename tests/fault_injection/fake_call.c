// Simulates a scatter call of one pass, which takes one nanosecond per index.
#include <string.h>

#include "kernels/harness/scatter/workload_params.h"
#include "tests/fault_injection/fake_cuda.h"

const CallPlan FAKE_CALL_PLAN = {
    .workspaceBytes = 64,
    .maxRowCount = 1U << 20,
    .passes = {{"fakePass", 256, 1, 0, 0}, {"skippedPass", 256, 0, 0, 0}}};

static unsigned long long timerNs;

static void simulateComparison(const CallWorkloadParams *params) {
    CallTotals *totals = FakeCuda_getHostPointer(params->totals);
    totals->mismatchCount = FakeCuda_injectFault("compareTable") != 0;
    totals->tableHash = (unsigned)FakeCuda_injectFault("hashTable");
    if (params->data == CALL_DATA_RANDOM) {
        totals->squaredError = 9;
        totals->squaredReference = 1e8;
    }
}

void FakeCall_simulateKernel(const char *kernelName, void **arguments) {
    if (strcmp(kernelName, "fakePass") == 0) {
        const unsigned long long count = ((const CallArguments *)arguments[0])->count;
        timerNs += FakeCuda_getEnvInt("FAKE_QUADRATIC_CALL", 0) ? count * count / 16 : count;
        timerNs += 1000ULL * (unsigned)FakeCuda_injectFault(kernelName);
    } else if (strcmp(kernelName, "compareTable") == 0) {
        simulateComparison(arguments[0]);
    } else if (strcmp(kernelName, "resetReference") == 0) {
        FakeCuda_injectFault(kernelName);
    } else if (strncmp(kernelName, "recordCall", strlen("recordCall")) == 0) {
        CallTimestamps *times = FakeCuda_getHostPointer(*(const unsigned long long *)arguments[0]);
        *(strcmp(kernelName, "recordCallStart") ? &times->endNs : &times->startNs) = timerNs;
        times->clockMhz = FAKE_CLOCK_MHZ;
    }
}
