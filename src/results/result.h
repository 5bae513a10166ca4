// The result of measuring one point. An unknown number is NaN, never 0, and unknown text is empty.
#pragma once

#include "config/point.h"

enum { MAX_SAMPLES = 4096, RESULT_DIGITS = 5 };

typedef enum { BACKEND_CUDA, BACKEND_CPU } BackendKind;
typedef enum { STATUS_OK, STATUS_UNSUPPORTED, STATUS_NOT_RECORDED, STATUS_FAILED } ResultStatus;

// The outcome of comparing the table with its expected values.
typedef enum {
    VERIFY_NONE,    // not verified
    VERIFY_EXACT,   // equal to the expected values
    VERIFY_ROUNDED, // within the floating-point rounding error bound
    VERIFY_LOST,    // updates are missing: a failure unless the kernel has a data race
} VerifyStatus;

typedef enum {
    DETERMINISM_UNKNOWN,
    DETERMINISM_REPRODUCIBLE,
    DETERMINISM_NONREPRODUCIBLE
} Determinism;

// The names of the enumerators in files and tables: "cuda", "not-recorded", "exact", "yes".
extern const char *const BACKEND_NAMES[2],
    *const STATUS_NAMES[4], *const VERIFY_STATUS_NAMES[4], *const VARIES_COLUMN_VALUES[3];

typedef struct {
    BackendKind backend;
    bool isRecorded;
    char name[80];
    char driverVersion[16];    // the CUDA version of the driver: "13.0"
    char compilerVersion[32];  // "nvrtc 13.0"
    uint32_t arch;             // 90 for sm_90; 0 on a CPU
    uint32_t smCount;          // cores on a CPU
    uint32_t maxWarps;         // per SM; the maximum thread count on a CPU
    uint32_t l2Kib, memoryMib; // L2 cache and device memory sizes of a GPU; 0 if unknown
} DeviceInfo;

// Compares the hardware only, not the driver, the compiler or `isRecorded`.
bool DeviceInfo_isEqual(const DeviceInfo *a, const DeviceInfo *b);

typedef struct {
    Point point;
    DeviceInfo device;
    ResultStatus status;
    VerifyStatus verifyStatus;
    Determinism determinism; // whether two runs of a floating-point sum were bit-identical
    bool isPreview;          // preliminary: few samples, and possibly no interval
    uint32_t seed;
    char programVersion[16]; // the atomscope version that measured the point

    double gops, gopsLow, gopsHigh;       // median and its 95% interval; NaN for latency
    double cycles, cyclesLow, cyclesHigh; // the same for latency; NaN for throughput
    double lostPct;                       // NaN if the operation cannot count lost updates
    double errorPct;                      // relative error of floating-point sums
    double retriesPerUpdate;              // failed attempts in a retry loop
    double modelGops;                     // the modeled throughput limit, or NaN
    double updatesPerSample;
    double blockSize, gridSize; // the launch configuration
    double maxLaunchMs;         // the longest timed launch, including calibration
    double clockMhz;            // the SM clock, measured during sampling
    // Percentage of GPU time that another process used, if the samples were corrected or `gopsHigh`
    // was raised for it; otherwise NaN.
    double preemptedPct;

    // The number of samples disturbed by other processes. Those that could be identified
    // individually are excluded from `samples`.
    uint32_t disturbedCount;
    uint32_t sampleCount; // length of `samples`
    float *samples;       // in measurement order, in Gop/s or cycles

    char note[200];        // the reason for a status other than ok, or a caveat
    char explanation[200]; // one sentence that names the bottleneck
} Result;

// Whether the row has indices but no content hash, as in files of 0.1.2 and earlier. Output that
// matches such a row to other indices includes MISSING_HASH_NOTE.
static inline bool Result_lacksContentHash(const Result *result) {
    return result->point.indices && !result->point.indices->hasContentHash;
}
#define MISSING_HASH_NOTE "indices matched by path only"

// False for STATUS_NOT_RECORDED, which marks a point that a replay did not find in its recording.
static inline bool Result_isRecorded(const Result *result) {
    return result->status != STATUS_NOT_RECORDED;
}

// Whether the point has a measurement although it lost updates, as a kernel with a data race may.
static inline bool Result_isIncorrect(const Result *result) {
    return result->status == STATUS_OK && result->verifyStatus == VERIFY_LOST;
}

// Whether other work on the device disturbed at least half of the samples that were taken.
static inline bool Result_isMostlyDisturbed(const Result *result) {
    return result->disturbedCount && result->disturbedCount >= result->sampleCount;
}

// A result with STATUS_OK, unknown measurements and no sample buffer.
Result Result_create(const Point *point, const DeviceInfo *device);

// Sets `status` and its reason in `note`, and clears the measurements and `sampleCount`.
__attribute__((format(printf, 3, 4))) void Result_setError(Result *result, ResultStatus status,
                                                           const char *format, ...);

static inline ResultStatus ResultStatus_getForError(const Error *error) {
    return error->kind == ERROR_UNSUPPORTED ? STATUS_UNSUPPORTED : STATUS_FAILED;
}

// Calls Result_setError with the status that corresponds to `error->kind`.
void Result_setFromError(Result *result, const Error *error);

// Appends to `note`, separated by "; ".
__attribute__((format(printf, 2, 3))) void Result_appendNote(Result *result, const char *format,
                                                             ...);

// Rounds `value` to RESULT_DIGITS significant digits.
double Result_roundValue(double value);

// Rounds the samples to RESULT_DIGITS, so that they round-trip through a file, and sets the median
// and interval of the point's metric. `systematicError` is the relative error that the sample
// spread does not include: timer quantization and drift.
void Result_summarizeSamples(Result *result, double systematicError);

// A median and its 95% confidence interval.
typedef struct {
    double median, low, high;
} Estimate;

// The estimate of the point's metric, in Gop/s or cycles.
Estimate Result_getEstimate(const Result *result);

// The verification result as text: "exact", "LOST 0.9 %", "rounded, 0.002 % off". Empty for
// VERIFY_NONE.
ShortString Result_formatVerifyStatus(const Result *result);

// Result_copy duplicates the samples, and Result_free frees them.
Result Result_copy(const Result *result);
void Result_free(Result *result);
