// Switches the source of the explorer's results: the GPU, a recording that replaces it, or the CPU.
#pragma once

#include "tui/explorer.h"

// Handlers for EVENT_READY and EVENT_BACKEND_UNAVAILABLE. Both return false if the explorer must
// exit.
bool BackendSwitch_handleReady(Explorer *explorer, Error *error);
bool BackendSwitch_handleFailure(Explorer *explorer, const Error *cause, Error *error);

// Switches between the CPU backend and the GPU or its recording.
void BackendSwitch_toggle(Explorer *explorer);

// Restarts a live worker, which discards its compiled kernels, and marks every result stale.
// In a replay, it only schedules the view again.
void BackendSwitch_restartWorker(Explorer *explorer);
