/* What the parts of the program share. It runs in a copy of the samples. */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In quotes, so that it is the frozen header beside this file. */
#include "sealwright.h"

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == SEALWRIGHT_OK)
#define FAILS(error, call) CHECK((call) == SEALWRIGHT_ERROR_##error)
#define TEXT(literal) (const uint8_t *)(literal), sizeof(literal) - 1
#define CAPACITY 70000

/* A stream in memory, with a zero after what was loaded into it. */
typedef struct {
    uint8_t data[CAPACITY];
    size_t len, position;
} buffer;

/* What a failed check names as its subject. */
extern const char *subject;
/* The numbers from 1, one a line. Every sample holds the start of it. */
extern uint8_t plaintext[CAPACITY];

void check(bool holds, const char *condition, const char *file, int line);
bool is_plaintext(const uint8_t *data, size_t len, size_t expected_len);
void load(const char *path, buffer *into);
sealwright_keyring *load_keyring(const char *path);
ptrdiff_t buffer_write(void *stream, const uint8_t *data, size_t len);
ptrdiff_t buffer_read(void *stream, uint8_t *out, size_t len);
ptrdiff_t buffer_read_at(void *stream, uint8_t *out, size_t len, uint64_t offset);

void keyrings(void);
void stored_records(void);
void stored_files(void);
void new_files(void);
void flex(void);
void bare_intermac(void);
void recorded_channels(void);
void blocking_channel(void);

#endif
