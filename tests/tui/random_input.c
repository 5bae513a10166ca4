// Sends seeded random keys, clicks and resizes to the explorer, which must then still quit cleanly.
//
//     random_input COUNT SEED PROGRAM [FLAGS]
//
// The explorer saves files under random names, so run this in a temporary directory. The input
// never contains a slash.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/harness/address_pattern.h"
#include "tests/tui/pty.h"
#include "util/memory.h"
#include "util/string_util.h"

static unsigned randomState;

static int getRandomInt(int upperBound) {
    return (int)(Hash_mix32(randomState += 0x9e3779b9U) % (unsigned)upperBound);
}

static ShortString generateRandomKeys(void) {
    static const char *const sequences[] = {
        "\033OA",   "\033OB",   "\033OC",  "\033OD", "\033OH",  "\033OF",
        "\033[5~",  "\033[6~",  "\033[Z",  "\r",     "\r",      "\r",
        "\t",       "\033\033", "\177",    "\033OP", "=all\r",  "=1,2\r",
        "=0\r",     "=auto\r",  "=1:64\r", "=50%\r", "=1e99\r", "=missing.cu\r",
        "Oh100\r",  "O\r",      "s\r",     "K j \r", "tjj\r",   "é漢e\u0301",
        "\xff\xc3", "d"};
    static const char letters[] = "hhjjjklllKtommxydr bvvwHcLRgMpOs$?=0123456789.,:\f\025";
    const int inputKind = getRandomInt(20);
    if (inputKind == 0) {
        const int button = getRandomInt(3) ? 0 : 64 + getRandomInt(2), x = 1 + getRandomInt(100),
                  y = 1 + getRandomInt(30);
        return String_format("\033[<%d;%d;%dM\033[<%d;%d;%dm", button, x, y, button, x, y);
    }
    if (inputKind < 9)
        return String_format("%s", sequences[getRandomInt(ARRAY_SIZE(sequences))]);
    return String_format("%c", letters[getRandomInt(sizeof letters - 1)]);
}

static bool drainOutput(const Pty *pty, int timeoutMs) {
    char buffer[1 << 16];
    ssize_t length = Pty_read(pty, buffer, sizeof buffer, timeoutMs);
    while (length > 0)
        length = Pty_read(pty, buffer, sizeof buffer, 0);
    return length == 0;
}

// Returns false if the program has exited, or has not read its input for 60 seconds.
static bool sendKeys(const Pty *pty, const char *keys, int timeoutMs) {
    for (int attemptCount = 0; *keys; attemptCount++) {
        const ssize_t writtenBytes = write(pty->masterFd, keys, strlen(keys));
        keys += writtenBytes > 0 ? writtenBytes : 0;
        if (attemptCount == 6000 || !drainOutput(pty, *keys ? 10 : timeoutMs))
            return false;
    }
    return true;
}

int main(int argc, char **argv) {
    Pty pty;
    if (argc < 4 || !Pty_start(&pty, argv + 3, 80, 24))
        return 2;
    const long inputCount = strtol(argv[1], NULL, 10);
    randomState = (unsigned)strtoul(argv[2], NULL, 10);
    bool isRunning = drainOutput(&pty, 60000);
    long sentCount = 0;
    for (; isRunning && sentCount < inputCount; sentCount++) {
        const int resizeSelector = getRandomInt(120);
        if (resizeSelector == 0)
            Pty_resize(&pty, 1 + getRandomInt(12), 1 + getRandomInt(8));
        else if (resizeSelector < 4)
            Pty_resize(&pty, 1 + getRandomInt(220), 1 + getRandomInt(70));
        // Wait 15 ms after 75% of the inputs, so that results arrive between keys.
        isRunning = sendKeys(&pty, generateRandomKeys().text, getRandomInt(4) ? 15 : 0);
    }
    if (isRunning)
        sendKeys(&pty, "\033\033\033\033qq", 0);
    const int waitStatus = Pty_waitForExit(&pty, 60);
    if (isRunning && waitStatus == 0)
        return 0;
    fprintf(stderr, "random_input: wait status %#x after %ld inputs with seed %s\n", waitStatus,
            sentCount, argv[2]);
    return 1;
}
