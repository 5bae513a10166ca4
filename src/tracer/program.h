// Runs the traced program as if the tracer were not its parent: with the same standard streams,
// signal dispositions and process group, and with signals forwarded.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "util/error.h"

typedef struct {
    pid_t pid;
    sigset_t previousMask;
    pid_t monitorPid; // see Program_wait
    int monitorFd;
} Program;

// Blocks the signals that Program_wait forwards. Call it before creating any thread.
void Program_prepare(Program *program);

// `variables` has alternating names and values, to add to the program's environment only. Both
// arrays end with NULL. Returns 0 or an errno value.
int Program_start(Program *program, const char *const *arguments, const char *const *variables);

// Returns the program's wait status. The forwarded signals stay blocked afterwards, so a repeated
// Ctrl-C does not lose the trace.
int Program_wait(Program *program);

// Terminates this process with the same exit code or signal as `waitStatus`.
_Noreturn void Program_exitWithStatus(int waitStatus);
