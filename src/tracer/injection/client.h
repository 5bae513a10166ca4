// The library's connection to `atomscope trace`. Every function is thread-safe, and does nothing
// after the connection is lost, so the program outlives the tracer.
#pragma once

#include "tracer/protocol.h"

typedef struct {
    const void *bytes;
    size_t size;
} MessagePart;

// Connects, and receives the settings. Returns false and sets errno on failure.
bool Client_connect(const char *socketName);
bool Client_isConnected(void);
const TraceSettings *Client_getSettings(void);

// For the child of fork(), which must not write to its parent's connection.
void Client_disconnectAfterFork(void);

// Sends the concatenation of `parts`. Returns the number of earlier messages of this kind.
uint32_t Client_send(MessageKind kind, const MessagePart *parts, size_t partCount);

// Sends a message, and returns its reply, which the caller frees, or NULL.
void *Client_request(MessageKind kind, MessagePart content);

// `kernelName` is empty for the whole process.
void Client_sendOmission(const char *kernelName, const char *reason, uint64_t count);
