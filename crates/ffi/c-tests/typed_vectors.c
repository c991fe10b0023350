/* typed-values.json, as value_vectors.py rewrites it. */
#include <inttypes.h>
#include <stdlib.h>

#include "check.h"

typedef struct {
    sealwright_status expected;
    char kind[16], *purpose, *type;
    int randomized;
    size_t pad_to;
    bytes key, ad, record, index;
    /* The value as a caller gives it, and in its one form. */
    sealwright_value given, opened;
} vector;

static sealwright_value read_value(FILE *file) {
    sealwright_value value = {0};
    CHECK(fscanf(file, "%" SCNu32, &value.type) == 1);
    if (value.type == SEALWRIGHT_VALUE_LIST) {
        CHECK(fscanf(file, "%zu", &value.len) == 1);
        sealwright_value *elements = (void *)uninitialised(value.len * sizeof value).data;
        for (size_t i = 0; i < value.len; i++)
            elements[i] = read_value(file);
        value.elements = elements;
        return value;
    }
    CHECK(fscanf(file, "%" SCNd64 " %" SCNu32, &value.integer, &value.nanoseconds) == 2);
    bytes real = read_hex(file), data = read_hex(file);
    memcpy(&value.real, real.data, sizeof value.real);
    free(real.data);
    value.data = data.data, value.len = data.len;
    return value;
}

static void free_value(sealwright_value value) {
    for (size_t i = 0; value.elements && i < value.len; i++)
        free_value(value.elements[i]);
    free((void *)value.elements), free((void *)value.data);
}

static void check_equal(sealwright_value a, sealwright_value b) {
    CHECK(a.type == b.type && a.integer == b.integer && a.nanoseconds == b.nanoseconds && a.len == b.len);
    CHECK(memcmp(&a.real, &b.real, sizeof a.real) == 0);
    if (a.type != SEALWRIGHT_VALUE_LIST)
        CHECK(!a.elements && same(a.data, a.len, b.data, b.len));
    for (size_t i = 0; a.type == SEALWRIGHT_VALUE_LIST && i < a.len; i++)
        check_equal(a.elements[i], b.elements[i]);
}

static bool is(const vector *test, const char *kind) {
    return strcmp(test->kind, kind) == 0;
}

/* Asks for the room, and gives exactly that. */
static void try_opening(const vector *test, const sealwright_typed *typed, bytes record) {
    sealwright_value value;
    size_t len;
#define OPEN(...) sealwright_typed_open(typed, test->ad.data, test->ad.len, record.data, record.len, &value, __VA_ARGS__)
    sealwright_status status = OPEN(NULL, 0, &len);
    bytes room = uninitialised(len);
    if (status == SEALWRIGHT_ERROR_BUFFER)
        status = OPEN(room.data, room.len, &len);
    CHECK(status == test->expected && len == room.len);
    check_equal(value, test->opened);
    free(room.data);
}

static void try_records(const vector *test, const sealwright_typed *typed) {
    size_t len;
#define SEAL(...) sealwright_typed_seal(typed, test->ad.data, test->ad.len, &test->given, __VA_ARGS__)
    if (is(test, "unwritable")) {
        CHECK(SEAL(NULL, 0, &len) == test->expected);
        return;
    }
    try_opening(test, typed, test->record);
    if (test->expected != SEALWRIGHT_OK)
        return;
    FAILS(BUFFER, SEAL(NULL, 0, &len));
    bytes sealed = uninitialised(len);
    OK(SEAL(sealed.data, sealed.len, &len));
    try_opening(test, typed, sealed);
    if (is(test, "typed"))
        CHECK(same(sealed.data, len, test->record.data, test->record.len));
    free(sealed.data);
}

static void try_vector(const vector *test) {
    sealwright_keyring *keyring;
    sealwright_typed *typed;
    sealwright_index *index;
    uint8_t out[SEALWRIGHT_ROW_ID_SIZE];
    size_t len;

    if (is(test, "id")) {
        CHECK(sealwright_row_id(&test->given, out, sizeof out, &len) == test->expected);
        CHECK(same(out, len, test->ad.data, test->ad.len));
        return;
    }
    OK(sealwright_keyring_from_key(test->key.data, test->key.len, &keyring));
    sealwright_status indexed = sealwright_index_new(keyring, test->purpose, test->type, &index);
    sealwright_status made = (test->randomized ? sealwright_typed_randomized : sealwright_typed_deterministic)(
        keyring, test->purpose, test->type, test->pad_to, &typed);
    if (is(test, "setup")) {
        CHECK(made == test->expected && (test->pad_to || indexed == test->expected));
    } else {
        OK(made);
        try_records(test, typed);
    }
    if (is(test, "typed")) {
        OK(sealwright_index_of(index, &test->given, out, SEALWRIGHT_INDEX_SIZE, &len));
        CHECK(same(out, len, test->index.data, test->index.len));
    }
    sealwright_index_free(index), sealwright_typed_free(typed), sealwright_keyring_free(keyring);
}

void typed_vectors(void) {
    FILE *file = fopen("typed.vectors", "r");
    size_t count;
    CHECK(file && fscanf(file, "%zu", &count) == 1 && count > 0);
    while (count--) {
        vector test = {.expected = start_vector(file)};
        CHECK(fscanf(file, "%15s %d %zu", test.kind, &test.randomized, &test.pad_to) == 3);
        test.key = read_hex(file), test.purpose = read_string(file), test.type = read_string(file);
        test.ad = read_hex(file), test.record = read_hex(file), test.index = read_hex(file);
        bool opens = test.record.len && test.expected == SEALWRIGHT_OK;
        if (opens || is(&test, "id") || is(&test, "unwritable"))
            test.given = read_value(file);
        if (opens)
            test.opened = read_value(file);
        try_vector(&test);
        free(test.key.data), free(test.purpose), free(test.type), free(test.ad.data);
        free(test.record.data), free(test.index.data), free_value(test.given), free_value(test.opened);
    }
    fclose(file);
}
