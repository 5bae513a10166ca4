// The tracer's side of the connection to one traced process; see protocol.h.
#pragma once

#include "tracer/trace_builder.h"

typedef struct Connection Connection;

// Serves `socketFd` in a new thread. `settings` must outlive the connection.
Connection *Connection_start(int socketFd, pid_t processId, const TraceSettings *settings);

// Reads what the process has sent so far, adds it to `builder`, and frees the connection. Returns
// the number of distinct kernels that the process launched.
size_t Connection_finish(Connection *connection, TraceBuilder *builder);
