/* What the fuzzers share. An input's first line says which reader gets the rest, and how, so that
 * one fuzzer serves several readers and a seed is plain text. */
#pragma once

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    GStrv words; /* Of the first line. There is at least one. */
    char *body;  /* It ends in a NUL, and may hold others. */
    size_t length;
    char *folder; /* New and empty. Clearing the input removes it. */
} Input;

bool input_split(Input *input, const uint8_t *data, size_t size); /* False for no first line. */
void input_clear(Input *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, input_clear)

bool input_says(const Input *input, const char *word);
char *input_save(const Input *input, const char *name); /* The body as a file; returns its path. */

/* Aborts unless a reader failed if and only if it set an error, and that error is bad input. */
void check_outcome(bool succeeded, const GError *error);
