#include "config/knob.h"

#include <math.h>
#include <strings.h>

#define KERNEL_NAME(id, name) name,
static const char *const KERNEL_NAMES[] = {BUILTIN_KERNELS(KERNEL_NAME)};
static const char CPU_HAS_NO_BLOCKS[] = "a CPU has no warps or blocks; --warps sets its threads";
static const char CPU_LACKS_KERNELS[] = "the kernels that use it need a GPU";

// Shorthands for the rows of the table.
#define K 1024.0
#define M (K * K)
#define G (K * M)
#define NO_LEGACY_VALUE NAN
#define STEPS(...)                                                                                 \
    .steps = (const double[]){__VA_ARGS__},                                                        \
    .stepCount = sizeof((const double[]){__VA_ARGS__}) / sizeof(double)
#define STRING_COUNT(...) (sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))
#define CHOICE(...)                                                                                \
    .kind = KIND_CHOICE, .valueNames = (const char *const[]){__VA_ARGS__},                         \
    .valueNameCount = STRING_COUNT(__VA_ARGS__), .stepCount = STRING_COUNT(__VA_ARGS__)
#define INTEGER(defaultNumber, maxValue)                                                           \
    .kind = KIND_INTEGER, .defaultValue = (defaultNumber), .min = 1, .max = (maxValue),            \
    .isLogarithmic = true
#define AUTO_INTEGER(maxValue) INTEGER(KNOB_AUTO, maxValue), .allowsAuto = true
#define KERNEL_BIT(id) (1U << KERNEL_##id)
#define STRATEGY_BITS (KERNEL_BIT(FILE) - KERNEL_BIT(FIRST_STRATEGY))
#define BUILTIN_KERNELS_EXCEPT(kernelBits) ((KERNEL_BIT(FILE) - 1) & ~(kernelBits))

_Static_assert(KERNEL_FILE < 32, "Knob.ignoredByKernels has one bit for each KernelId");

static const Knob KNOBS[KNOB_COUNT] = {
#define KNOB(id, name, type, ...) {#name, __VA_ARGS__},
#include "config/knob_table.def"
#undef KNOB
};

const Knob *Knob_get(KnobId id) {
    return &KNOBS[id];
}

KnobId Knob_find(const char *name) {
    KnobId id = 0;
    while (id < KNOB_COUNT && strcasecmp(name, KNOBS[id].name) != 0)
        id++;
    return id;
}
