// The run functions of the rows in src/command_table.c, one per file in this directory. On failure,
// main prints `error` and derives the exit code from its kind.
#pragma once

#include "cli/options.h"

bool Batch_run(const Options *options, Error *error);
bool Lesson_run(const Options *options, Error *error); // non-interactive output only
bool Exercise_run(const Options *options, Error *error);
bool Inspect_run(const Options *options, Error *error);
bool Advise_run(const Options *options, Error *error);
bool Report_run(const Options *options, Error *error); // non-interactive output only
bool Code_run(const Options *options, Error *error);
bool Timeline_run(const Options *options, Error *error);
bool Trace_run(const Options *options, Error *error);
bool Compare_run(const Options *options, Error *error);
bool Devices_run(const Options *options, Error *error);
