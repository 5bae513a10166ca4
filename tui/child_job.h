// Runs a function in a child process, which sends fixed-size records to the event loop.
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "util/error.h"

// Must be zero-initialized.
typedef struct {
    pid_t childPid;       // 0 unless the job is running
    int fd;               // the read end of the child's pipe
    size_t receivedBytes; // of the current record
} ChildJob;

// Stops the previous job. The child calls `run`, which passes `fd` to ChildJob_sendRecord.
bool ChildJob_start(ChildJob *job, void (*run)(void *context, int fd), void *context, Error *error);
void ChildJob_sendRecord(int fd, const void *record, size_t recordSize);

// Returns -1 unless the job is running.
int ChildJob_getFd(const ChildJob *job);

// Call it when the descriptor is readable, with the same `record` until that is complete. Returns
// true if it is complete. Stops the job at the end of the child's output.
bool ChildJob_receiveRecord(ChildJob *job, void *record, size_t recordSize);

void ChildJob_stop(ChildJob *job);
