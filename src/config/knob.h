// Knobs: the parameters of a measurement. config/knob_table.def lists them, and drives the flags,
// help, sliders, CSV columns and completion.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "kernels/harness/enums.h"

typedef enum {
#define KNOB(id, ...) KNOB_##id,
#include "config/knob_table.def"
#undef KNOB
    KNOB_COUNT,
    KNOB_NONE = KNOB_COUNT
} KnobId;

// The stored value of "auto": the device or other knobs determine the knob's actual value.
enum { KNOB_AUTO = 0 };

// The built-in kernels, each defined in kernels/NAME.cu. KERNEL_FIRST_SPECIAL and the kernels after
// it demonstrate one effect each or return positions, and are excluded from `--kernel all`.
// The strategies, from KERNEL_FIRST_STRATEGY on, define their own passes (TRAIT_PASSES).
// clang-format off
#define BUILTIN_KERNELS(X) \
    X(RED, "red") X(ATOM, "atom") X(PLAIN, "plain") X(CAS, "cas") X(LOCK, "lock") X(PEEK, "peek") \
    X(THREAD, "thread") X(WARP, "warp") X(BLOCK, "block") X(PRIVATE, "private") \
    X(REPLICATE, "replicate") X(CACHE, "cache") X(PACKED, "packed") \
    X(PRIVATE_CARRY, "private-carry") X(CARRY, "carry") X(AS_INT, "as-int") \
    X(UNIFORM, "uniform") X(RED_RED, "red-red") X(RED_PLAIN, "red-plain") X(NAIVE, "naive") \
    X(WARP_SCAN, "warp-scan") X(BLOCK_SCAN, "block-scan") \
    X(VECTOR, "vector") X(BULK, "bulk") X(SEGMENT, "segment") X(ROWCACHE, "rowcache") \
    X(TILE, "tile") X(SORT, "sort") X(PARTITION, "partition") X(FIXED, "fixed")

#define KERNEL_ENUMERATOR(id, name) KERNEL_##id,
typedef enum {
    BUILTIN_KERNELS(KERNEL_ENUMERATOR)
    KERNEL_FILE, // the user's file, Point.kernelFile
    KERNEL_FIRST_SPECIAL = KERNEL_UNIFORM,
    KERNEL_FIRST_STRATEGY = KERNEL_VECTOR
} KernelId;
// clang-format on

// The types of the other choice knobs, in the order of their value names. The first value is the
// default. kernels/harness/enums.h has those that device code also uses.
typedef enum { SHARING_GRID, SHARING_BLOCK, SHARING_WARP } SharingScope;
typedef enum { SCOPE_DEVICE, SCOPE_BLOCK, SCOPE_SYSTEM } AtomicScope;
typedef enum {
    ORDER_RELAXED,
    ORDER_ACQUIRE,
    ORDER_RELEASE,
    ORDER_ACQ_REL,
    ORDER_SEQ_CST
} MemoryOrder;
typedef enum { METRIC_THROUGHPUT, METRIC_LATENCY } Metric;
typedef enum { PROBE_CONTENDED, PROBE_SAME_LINE, PROBE_OTHER_LINE, PROBE_IDLE } ProbeTarget;
typedef enum { BUILD_RELEASE, BUILD_DEBUG } BuildMode;
typedef enum { TIMING_AUTO, TIMING_CALL } TimingMode;
typedef enum { INDEX_ORDER_ORIGINAL, INDEX_ORDER_SORTED, INDEX_ORDER_SHUFFLED } IndexOrder;

// The syntax of a knob's values.
typedef enum {
    KIND_PERCENT,
    KIND_REAL,
    KIND_INTEGER, // the suffixes K, M and G are powers of 1,024
    KIND_BYTES,
    KIND_CHOICE, // one of Knob.valueNames
    KIND_FILE,
} KnobKind;

// Conditions on the other knobs of a point. config/point.c evaluates and describes them.
typedef enum {
    WHEN_GENERATED = 1 << 0,        // no index file
    WHEN_INDEX_FILE = 1 << 1,       // --indices
    WHEN_LATENCY = 1 << 2,          // --metric latency
    WHEN_AUTO_LAUNCH = 1 << 3,      // --block or --grid is auto
    WHEN_CONTENDED = 1 << 4,        // --conflict is above 0, without --indices
    WHEN_MULTIPLE_TARGETS = 1 << 5, // --targets is above 1
    WHEN_PRIVATE_UPDATES = 1 << 6,  // --conflict is below 100
} KnobCondition;

typedef struct {
    const char *name;     // of the flag and the CSV column
    double legacyValue;   // the value for a results file without this column; NaN if it is required
    const char *title;    // on a slider or an axis
    const char *unit;     // may be empty
    const char *helpText; // one line

    KnobKind kind;
    bool allowsAuto;
    bool isLogarithmic; // axis spacing; 0 may still be a value
    double defaultValue, min, max;
    const double *steps; // the standard values of a numeric knob, ascending
    const char *const *valueNames;
    size_t valueNameCount;
    size_t stepCount; // length of `steps`, or how many leading `valueNames` are in "all"

    // Unless all these KnobCondition bits hold, the knob is inactive: its flag is rejected, its CSV
    // cell is empty, and it does not distinguish points.
    unsigned activeWhen;
    // Unless all these KnobCondition bits hold, the knob is recorded in the result but does not
    // affect the generated addresses.
    unsigned effectiveWhen;
    unsigned ignoredByKernels; // bit `1 << KernelId` is set for each kernel that ignores the knob

    bool isUsedOnCpu; // if false, the CPU backend supports only the default value
    bool isTunable;   // `advise` may vary it without changing the workload
    // The knob selects the atomic instruction, so the performance model is calibrated with the
    // point's value of it.
    bool selectsInstruction;
    const char *cpuUnsupportedReason; // why `isUsedOnCpu` is false; may be NULL
} Knob;

const Knob *Knob_get(KnobId id);

// Returns the knob that is named `name`, ignoring case, or KNOB_NONE.
KnobId Knob_find(const char *name);

// Returns KNOB_WARPS for KNOB_OCCUPANCY, the only alias, and otherwise `id`, even KNOB_NONE.
// Sweep_resolve converts occupancy percentages to warp counts, and Result_create converts back.
static inline KnobId Knob_resolveAlias(KnobId id) {
    return id == KNOB_OCCUPANCY ? KNOB_WARPS : id;
}

// Whether the knob's values are names or paths, not numbers.
static inline bool Knob_hasNamedValues(KnobId id) {
    return Knob_get(id)->kind == KIND_CHOICE || Knob_get(id)->kind == KIND_FILE;
}

static inline bool Knob_isInteger(KnobId id) {
    return Knob_get(id)->kind == KIND_INTEGER || Knob_get(id)->kind == KIND_BYTES;
}

// The name of an enumerator of a choice knob: "add" for KNOB_OP and OP_ADD.
static inline const char *Knob_getChoiceName(KnobId id, unsigned choice) {
    return Knob_get(id)->valueNames[choice];
}
