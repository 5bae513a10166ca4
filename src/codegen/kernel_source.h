// A kernel's source file, built in or user-supplied, which implements the update.
#pragma once

#include "config/point.h"
#include "util/error.h"

// A kernel declares each trait with a `#define KERNEL_<NAME>` line. See kernels/README.md.
typedef enum {
    TRAIT_DIRECT = 1 << 0,
    TRAIT_RETURNS = 1 << 1,
    TRAIT_RACES = 1 << 2,
    TRAIT_RETRIES = 1 << 3,
    TRAIT_LOCKS = 1 << 4,
    TRAIT_SKIPS = 1 << 5,
    TRAIT_COMBINES = 1 << 6,
    TRAIT_SHARED_SLOTS = 1 << 7,
    TRAIT_KEYED = 1 << 8,
    TRAIT_COPIES = 1 << 9,
    TRAIT_RUNS = 1 << 10,
    TRAIT_UNIFORM = 1 << 11,
    TRAIT_SUBTRACTS = 1 << 12,
    TRAIT_NO_ATOMIC = 1 << 13,
    TRAIT_ROUNDS = 1 << 14,
    TRAIT_PACKED = 1 << 15,
    TRAIT_RETURNS_OLD = 1 << 16, // implies TRAIT_RETURNS
    TRAIT_LITERAL = 1 << 17,
    TRAIT_AS_INTEGER = 1 << 18,
    TRAIT_TWO_WORDS = 1 << 19,
    TRAIT_DEFERS_RETURN = 1 << 20, // implies TRAIT_RETURNS and TRAIT_ROUNDS
    TRAIT_SCALAR = 1 << 21,
    TRAIT_PASSES = 1 << 22,
    TRAIT_UNIT_WIDTH = 1 << 23,
    TRAIT_BULK = 1 << 24,
    TRAIT_REPRODUCIBLE = 1 << 25,
} Trait;

enum { TRAIT_COUNT = 26 };
extern const char *const TRAIT_NAMES[TRAIT_COUNT]; // indexed by bit position

enum { KERNEL_SOURCE_MAX_BYTES = 1 << 18 };

typedef struct {
    const char *name; // "red", or the user's path
    char *source;
    unsigned traits; // Trait bits
} KernelSource;

// `knobValue` is a value of KNOB_KERNEL. A user's file is read again on every call.
bool KernelSource_load(KernelSource *kernel, KnobValue knobValue, Error *error);
void KernelSource_free(KernelSource *kernel);

typedef struct {
    const char *name; // the path relative to kernels/
    const char *text;
} EmbeddedFile;

// The files of kernels/. kernels/embed.sh generates the definitions.
extern const EmbeddedFile EMBEDDED_FILES[];
extern const size_t EMBEDDED_FILE_COUNT;

// Returns the embedded text of the file kernels/`name`, or NULL.
const char *KernelSource_findEmbedded(const char *name);
