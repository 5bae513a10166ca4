// The user's indices: reading them from a file, and reordering them. See docs/indices.md.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "config/knob.h"
#include "util/error.h"

enum { INDICES_MAX_COUNT = 1 << 29, INDICES_MAX_VALUE = INT32_MAX };

// The values of the flags with these names, or NULL for a flag that was not given.
typedef struct {
    const char *column, *row, *dtype, *array, *ignore, *skip;
    const char *site; // for a trace, which cli/index_source.c reads
    bool shouldRemap;
} IndexReadOptions;

typedef struct {
    uint32_t *items;
    size_t count; // at least 1
    uint32_t min, max;
    uint32_t indexBits; // the width of an integer in the file; 0 for text, floats and remapped keys

    // The remaining members describe the sequence in file order, even in a reordered copy.
    uint64_t contentHash; // XXH64, with seed 0, of `items` as little-endian bytes
    char selection[256];  // canonical, such as "column=dst ignore=-1", or empty; not sanitized
    char summary[768];    // one sanitized line: count, format, selection and what was skipped
} Indices;

// The name of a flag that is set in `options`, such as "column", or NULL if none is.
const char *IndexReadOptions_findSetFlag(const IndexReadOptions *options);

// `path` is "-" for standard input. The error names the file and the position in it.
bool Indices_read(Indices *indices, const char *path, IndexReadOptions options, Error *error);

// Reads from `stream` and leaves it open. The error names only the position.
bool Indices_readStream(Indices *indices, FILE *stream, IndexReadOptions options, Error *error);

// Sets `min`, `max` and `contentHash` from the items.
void Indices_computeRangeAndHash(Indices *indices);

// Prints `indices->summary` on standard error.
void Indices_printSummary(const Indices *indices);

// Writes the indices in `order` to `output`, which has capacity for `indices->count` items.
void Indices_reorder(const Indices *indices, IndexOrder order, uint32_t seed, uint32_t *output);

// Allocates a copy in `order`, which the caller frees. Fails if memory is exhausted.
bool Indices_createReorderedCopy(Indices *copy, const Indices *indices, IndexOrder order,
                                 uint32_t seed, Error *error);

// Frees the items and zeroes the struct.
void Indices_free(Indices *indices);
