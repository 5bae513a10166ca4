// Reading and writing trace files. docs/trace-format.md specifies the format and its limits.
#pragma once

#include <stdio.h>

#include "trace/trace.h"

#define TRACE_MAGIC "\211ATRACE\n"
enum { TRACE_MAGIC_BYTES = sizeof TRACE_MAGIC - 1, TRACE_FORMAT_VERSION = 1 };

// Whether the first `size` bytes of a file identify it as a trace of any version.
bool TraceFile_hasMagic(const void *bytes, size_t size);

// Fails, before it writes anything, if a launch or a site is invalid; see Trace_validateSite. A
// NULL string is written as an empty one, and a string is truncated to 64 KiB. The caller detects
// write errors on `stream`.
bool TraceFile_write(const Trace *trace, FILE *stream, Error *error);

// The caller frees `trace` with Trace_free; it is empty after a failure. Every launch and site is
// valid, and no string except `TraceSite.file` is NULL. `path` is "-" for standard input, and the
// error names it.
bool TraceFile_read(Trace *trace, const char *path, Error *error);

// Reads `stream` to its end without seeking, and leaves it open.
bool TraceFile_readStream(Trace *trace, FILE *stream, Error *error);
