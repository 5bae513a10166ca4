#include "util/string_util.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>
#include <wctype.h>

#include "util/memory.h"

ShortString String_format(const char *format, ...) {
    ShortString string;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(string.text, sizeof string.text, format, arguments);
    va_end(arguments);
    return string;
}

void String_appendFormat(char *buffer, size_t bufferSize, const char *format, ...) {
    const size_t length = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer + length, bufferSize - length, format, arguments);
    va_end(arguments);
}

void String_appendNote(char *notes, size_t bufferSize, const char *note) {
    String_appendFormat(notes, bufferSize, "%s%s", *notes ? "; " : "", note);
}

ShortString String_formatNumber(double value) {
    if (isnan(value))
        return String_format("-");
    const double magnitude = fabs(value);
    if (magnitude < 1e-6 || magnitude > 1e12)
        return String_format("%.3g", value);
    // Dividing by 0.9995 accounts for rounding up to a power of ten: 9.996 prints as 10.0.
    const int decimalCount = 2 - (int)floor(log10(magnitude / 0.9995));
    return String_format("%.*f", decimalCount > 0 ? decimalCount : 0, value);
}

ShortString String_formatBytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unitIndex = 0;
    for (; bytes >= 1024 && unitIndex + 1 < ARRAY_SIZE(units); unitIndex++)
        bytes /= 1024;
    return String_format(bytes < 100 ? "%.3g %s" : "%.0f %s", bytes, units[unitIndex]);
}

static char *replaceUnprintable(char *text, const char *allowedControls) {
    const char *end = text + strlen(text);
    for (char *cursor = text; cursor < end;) {
        wchar_t character;
        mbstate_t state = {0};
        const size_t remainingBytes = (size_t)(end - cursor);
        const size_t length = mbrtowc(&character, cursor, remainingBytes, &state);
        if (length <= remainingBytes &&
            (iswprint((wint_t)character) || strchr(allowedControls, *cursor)))
            cursor += length;
        else
            *cursor++ = '?';
    }
    return text;
}

char *String_sanitize(char *text) {
    return replaceUnprintable(text, "");
}

char *String_sanitizeMultiline(char *text) {
    return replaceUnprintable(text, "\n\t");
}

size_t String_findIndex(const char *word, const char *const *names, size_t nameCount) {
    size_t index = 0;
    while (index < nameCount && strcasecmp(word, names[index]) != 0)
        index++;
    return index;
}

ShortString String_join(const char *const *names, size_t nameCount, const char *separator) {
    ShortString joinedText = {""};
    for (size_t i = 0; i < nameCount; i++)
        String_appendFormat(joinedText.text, sizeof joinedText.text, "%s%s", i ? separator : "",
                            names[i]);
    return joinedText;
}

enum { MAX_WORD_LENGTH = 40 };

static bool isEqualIgnoringCase(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t getMin(size_t a, size_t b) {
    return a < b ? a : b;
}

// Case-insensitive edit distance, in which transposing two adjacent characters is one edit.
static size_t computeEditDistance(const char *a, const char *b) {
    const size_t rowCount = strnlen(a, MAX_WORD_LENGTH), columnCount = strnlen(b, MAX_WORD_LENGTH);
    size_t cost[MAX_WORD_LENGTH + 1][MAX_WORD_LENGTH + 1] = {{0}};
    for (size_t i = 0; i <= rowCount; i++) {
        for (size_t j = 0; j <= columnCount; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = getMin(getMin(cost[i - 1][j], cost[i][j - 1]) + 1,
                                cost[i - 1][j - 1] + !isEqualIgnoringCase(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && isEqualIgnoringCase(a[i - 1], b[j - 2]) &&
                isEqualIgnoringCase(a[i - 2], b[j - 1]))
                cost[i][j] = getMin(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rowCount][columnCount];
}

const char *String_findClosestMatch(const char *word, const char *const *candidates,
                                    size_t candidateCount) {
    const char *closestMatch = NULL;
    size_t minDistance = 2 + strnlen(word, MAX_WORD_LENGTH) / 3;
    for (size_t i = 0; i < candidateCount; i++) {
        const size_t length = getMin(strlen(word), strlen(candidates[i]));
        const bool isPrefix = length >= 3 && strncasecmp(word, candidates[i], length) == 0;
        const size_t distance =
            getMin(computeEditDistance(word, candidates[i]), isPrefix ? 2 : minDistance);
        if (distance < minDistance) {
            minDistance = distance;
            closestMatch = candidates[i];
        }
    }
    return closestMatch;
}

ShortString String_formatSuggestion(const char *prefix, const char *word,
                                    const char *const *candidates, size_t candidateCount) {
    const char *closestMatch = String_findClosestMatch(word, candidates, candidateCount);
    return closestMatch ? String_format("; did you mean '%s%s'?", prefix, closestMatch)
                        : (ShortString){""};
}

void String_printWrapped(FILE *stream, const char *text, int column, int indent) {
    enum { LINE_WIDTH = 79 };
    for (; *text; text += strspn(text, " ")) {
        const int length = (int)strcspn(text, " ");
        if (column && column + 1 + length > LINE_WIDTH) {
            fputc('\n', stream);
            column = 0;
        }
        column += fprintf(stream, "%*s%.*s", column < indent ? indent - column : column > 0, "",
                          length, text);
        text += length;
    }
    fputc('\n', stream);
}

void String_writeShellQuoted(FILE *stream, const char *word) {
    static const char safeCharacters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.,/:%=@";
    char *sanitizedText = String_sanitize(Memory_duplicateString(word));
    const bool needsEscapes = strcmp(sanitizedText, word) != 0;
    if (*word && !word[strspn(word, safeCharacters)]) {
        fputs(word, stream);
    } else {
        fputs(needsEscapes ? "$'" : "'", stream);
        for (size_t i = 0; word[i]; i++) {
            if (needsEscapes && (sanitizedText[i] != word[i] || word[i] == '\'' || word[i] == '\\'))
                fprintf(stream, "\\%03o", (unsigned char)word[i]);
            else if (word[i] == '\'')
                fputs("'\\''", stream);
            else
                fputc(word[i], stream);
        }
        fputc('\'', stream);
    }
    free(sanitizedText);
}

const char *String_skipByteOrderMark(const char *text) {
    const size_t length = strlen(UTF8_BYTE_ORDER_MARK);
    return strncmp(text, UTF8_BYTE_ORDER_MARK, length) == 0 ? text + length : text;
}
