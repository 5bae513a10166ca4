// Writes a point's kernel as CUDA source, PTX, SASS or a Python module.
#pragma once

#include <stdio.h>

#include "config/point.h"
#include "util/error.h"

typedef enum { LISTING_CUDA, LISTING_PTX, LISTING_SASS, LISTING_TORCH } ListingLanguage;

// An annotated line ends with this prefix and a description: "// <-- the atomic".
#define LISTING_ANNOTATION_PREFIX "// <-- "

typedef enum {
    LISTING_EXCERPT, // the kernel file in CUDA; the timed region in PTX and SASS
    LISTING_FULL,    // a self-contained program in CUDA; the whole module in PTX and SASS
    // Only for SASS: each line of the kernel file that has instructions in the timed region, with
    // the first instruction of each opcode that it compiles to. If SASS is unavailable, the error
    // message and the kernel file are written instead.
    LISTING_BY_LINE,
} ListingExtent;

// Separates the CUDA source column from the instruction column in LISTING_BY_LINE. The source
// column is empty after the first instruction of a source line. Sanitized text never contains this
// byte.
#define LISTING_COLUMN_SEPARATOR "\x1f"

// Writes the listing for `arch` (90 for sm_90), starting with comment lines that summarize the
// generated code. The output is sanitized for a terminal. PTX and SASS load NVRTC and take tenths
// of a second, so a process that uses the engine calls this in a child process.
bool Listing_write(FILE *out, const Point *point, uint32_t arch, ListingLanguage language,
                   ListingExtent extent, Error *error);
