// Accepts a connection from each process of the traced command that initializes CUDA.
#pragma once

#include "tracer/connection.h"

typedef struct {
    TraceSettings settings;
    char socketName[64];
    int listenerFd, stopFd;
    pthread_t thread;
    Connection **connections;
    size_t connectionCount, connectionCapacity;
} Collector;

// The caller sets `settings` first, and passes `socketName` to the command.
bool Collector_start(Collector *collector, Error *error);

typedef struct {
    Trace trace; // without its `command`
    size_t processCount;
    size_t kernelCount; // with or without atomics
} CollectedTrace;

CollectedTrace Collector_finish(Collector *collector);
