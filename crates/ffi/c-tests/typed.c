/* Typed records and blind indexes, beyond their vectors. */
#include <stdlib.h>

#include "check.h"

#define VALUE(of, ...) ((sealwright_value){.type = SEALWRIGHT_VALUE_##of, __VA_ARGS__})
#define STRING(of, literal) VALUE(of, .data = (const uint8_t *)(literal), .len = sizeof(literal) - 1)

static sealwright_typed *new_typed(const char *type) {
    sealwright_keyring *keyring;
    sealwright_typed *typed;
    OK(sealwright_keyring_from_key(TEXT("a key of exactly thirty-two byte"), &keyring));
    OK(sealwright_typed_randomized(keyring, "t.c", type, 0, &typed));
    sealwright_keyring_free(keyring);
    return typed;
}

void typed_records_through_a_rotation(void) {
    const sealwright_value name = STRING(TEXT, "Ada");
    sealwright_keyring *old = new_keyring(), *rotated;
    sealwright_typed *before, *after, *randomized = new_typed("text");
    sealwright_index *index;
    sealwright_value value;
    uint8_t record[44], resealed[52], lookups[2 * 52], again[52];
    size_t len, each;
    bool needed;

    OK(sealwright_keyring_save_new(old, "app.keys"));
    OK(sealwright_keyring_rotate_file("app.keys", &rotated));
    OK(sealwright_typed_deterministic(old, "users.name", "text", 8, &before));
    OK(sealwright_typed_deterministic(rotated, "users.name", "text", 16, &after));
    FAILS(ARGUMENT, sealwright_index_new(rotated, "users.name", "text", &index));
    CHECK(last_error_has("only one key"));

    OK(sealwright_typed_seal(before, TEXT("7"), &name, record, sizeof record, &len));
    OK(sealwright_typed_needs_rotation(after, record, len, &needed));
    CHECK(needed && len == 44);
    FAILS(REJECTED, sealwright_typed_reseal(after, TEXT("8"), record, 44, resealed, sizeof resealed, &len));
    OK(sealwright_typed_reseal(after, TEXT("7"), record, 44, resealed, sizeof resealed, &len));
    OK(sealwright_typed_needs_rotation(after, resealed, len, &needed));
    CHECK(!needed && len == 52);
    FAILS(REJECTED, sealwright_typed_open(before, TEXT("7"), resealed, 52, &value, again, 52, &len));
    CHECK(last_error_has("the record needs key"));

    FAILS(BUFFER, sealwright_typed_lookup_values(after, TEXT("7"), &name, &each, NULL, 0, &len));
    CHECK(each == 0 && len == sizeof lookups);
    OK(sealwright_typed_lookup_values(after, TEXT("7"), &name, &each, lookups, sizeof lookups, &len));
    CHECK(same(lookups, each, resealed, 52) && len == 2 * each);
    OK(sealwright_typed_open(before, TEXT("7"), lookups + each, each, &value, again, 52, &len));
    CHECK(same(value.data, value.len, TEXT("Ada")));
    FAILS(ARGUMENT, sealwright_typed_lookup_values(randomized, NULL, 0, &name, &each, lookups, sizeof lookups, &len));

    sealwright_typed_free(before), sealwright_typed_free(after), sealwright_typed_free(randomized);
    sealwright_keyring_free(old), sealwright_keyring_free(rotated);
}

void an_opened_list_fits_any_buffer(void) {
    /* The last is the longest text that a decimal has. */
    const sealwright_value elements[] = {STRING(DECIMAL, "1.50"), {0},
                                         STRING(DECIMAL, "-99999999999999999999999999999999999999E38")};
    sealwright_typed *typed = new_typed("list[decimal]");
    sealwright_value list = VALUE(LIST, .elements = elements, .len = 3);
    uint8_t record[100];
    size_t record_len, needed, len;

    OK(sealwright_typed_seal(typed, NULL, 0, &list, record, sizeof record, &record_len));
    FAILS(BUFFER, sealwright_typed_open(typed, NULL, 0, record, record_len, &list, NULL, 0, &needed));
    for (size_t shift = 0; shift < 16; shift++) {
        bytes room = uninitialised(shift + needed);
        uint8_t *out = room.data + shift;
        FAILS(BUFFER, sealwright_typed_open(typed, NULL, 0, record, record_len, &list, out, needed - 1, &len));
        CHECK(len == needed && list.type == SEALWRIGHT_VALUE_NULL);
        OK(sealwright_typed_open(typed, NULL, 0, record, record_len, &list, out, needed, &len));
        CHECK(list.len == 3 && (uintptr_t)list.elements % _Alignof(sealwright_value) == 0);
        CHECK((const uint8_t *)list.elements >= out && (const uint8_t *)(list.elements + 3) <= list.elements[0].data);
        CHECK(same(list.elements[0].data, list.elements[0].len, TEXT("1.5")) && !list.elements[1].data);
        CHECK(list.elements[2].len == 77 && list.elements[2].data + 77 == out + len);
        /* Its own buffer cannot take the record. */
        FAILS(ARGUMENT, sealwright_typed_seal(typed, NULL, 0, &list, out, needed, &len));
        OK(sealwright_typed_seal(typed, NULL, 0, &list, record, sizeof record, &record_len));
        free(room.data);
    }
    sealwright_typed_free(typed);
}

void a_failed_typed_open_leaves_nothing(void) {
    /* Bytes and text share their records, so this one is authentic, and fails at its last element. */
    const sealwright_value elements[] = {STRING(BYTES, "secret"), STRING(BYTES, "\xff")};
    sealwright_typed *writer = new_typed("list[bytes]"), *reader = new_typed("list[text]");
    sealwright_value list = VALUE(LIST, .elements = elements, .len = 2);
    uint8_t record[100], out[200] = {0}, zeros[200] = {0};
    size_t record_len, len;

    OK(sealwright_typed_seal(writer, NULL, 0, &list, record, sizeof record, &record_len));
    FAILS(REJECTED, sealwright_typed_open(reader, NULL, 0, record, record_len, &list, out, sizeof out, &len));
    CHECK(last_error_has("UTF-8") && !last_error_has("secret"));
    CHECK(len == 0 && list.type == SEALWRIGHT_VALUE_NULL && !list.elements && list.len == 0);
    FAILS(REJECTED, sealwright_typed_open(writer, TEXT("7"), record, record_len, &list, out, sizeof out, &len));
    FAILS(BUFFER, sealwright_typed_open(writer, NULL, 0, record, record_len, &list, out, 60, &len));
    CHECK(same(out, sizeof out, zeros, sizeof zeros));
    sealwright_typed_free(writer), sealwright_typed_free(reader);
}

void bad_values(void) {
    const sealwright_value one = VALUE(INT, .integer = 1), nested = VALUE(LIST, .elements = &one, .len = 1);
    const sealwright_value pair[] = {one, VALUE(BOOL, .integer = 7)};
    const struct {
        const char *type, *words;
        sealwright_value value;
    } cases[] = {
        {"int", "may be null", {0}},
        {"int", "unknown", {.type = 13}},
        {"int", "not of the type", VALUE(DATE, .integer = 1)},
        {"int", "not of the type", nested},
        {"float", "not of the type", one},
        {"text", "not of the type", STRING(BYTES, "secret")},
        {"timestamp", "not of the type", VALUE(LOCAL_TIMESTAMP, .integer = 1)},
        {"timestamp", "nanoseconds", VALUE(TIMESTAMP, .nanoseconds = 1000000000)},
        {"bool", "0 or 1", VALUE(BOOL, .integer = -1)},
        {"text", "UTF-8", STRING(TEXT, "secret\xff")},
        {"text", "null", VALUE(TEXT, .len = 1)},
        {"bytes", "larger than memory", VALUE(BYTES, .data = (const uint8_t *)"", .len = SIZE_MAX)},
        {"decimal", "finite", STRING(DECIMAL, "NaN")},
        {"decimal", "finite", STRING(DECIMAL, "")},
        {"uuid", "16 bytes", STRING(UUID, "01234567-89ab-cdef-0123-456789abcdef")},
        {"json", "JSON", STRING(JSON, "{secret")},
        {"list[int]", "not of the type", one},
        {"list[date]", "not of the type", nested},
        {"list[int]", "lists of lists", VALUE(LIST, .elements = &nested, .len = 1)},
        {"list[int]", "element 1", VALUE(LIST, .elements = pair, .len = 2)},
        {"list[int]", "null", VALUE(LIST, .len = 1)},
        {"list[int]", "aligned", VALUE(LIST, .elements = (const void *)((const char *)pair + 1), .len = 1)},
        {"list[int]", "larger than memory", VALUE(LIST, .elements = pair, .len = SIZE_MAX / 8)},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        sealwright_typed *typed = new_typed(cases[i].type);
        uint8_t record[100];
        size_t len = 1;
        FAILS(ARGUMENT, sealwright_typed_seal(typed, NULL, 0, &cases[i].value, record, sizeof record, &len));
        CHECK(len == 0 && last_error_has(cases[i].words) && !last_error_has("secret"));
        sealwright_typed_free(typed);
    }
}

void bad_typed_arguments(void) {
    sealwright_keyring *keyring = new_keyring();
    sealwright_typed *typed = new_typed("int"), *none = typed;
    sealwright_index *index;
    sealwright_value value, unset;
    uint8_t record[60], out[60];
    size_t len;
    bool needed = true;

    FAILS(ARGUMENT, sealwright_typed_randomized(NULL, "t.c", "int", 0, &none));
    CHECK(none == NULL);
    FAILS(ARGUMENT, sealwright_typed_randomized(keyring, "t.c", NULL, 0, &none));
    FAILS(ARGUMENT, sealwright_typed_deterministic(keyring, NULL, "int", 0, &none));
    FAILS(ARGUMENT, sealwright_typed_deterministic(keyring, "t.c", "int", 0, NULL));
    FAILS(ARGUMENT, sealwright_index_new(NULL, "t.c", "int", &index));
    OK(sealwright_index_new(keyring, "t.c", "int", &index));

    /* Valgrind tells if a field is read that an int does not use. */
    unset.type = SEALWRIGHT_VALUE_INT, unset.integer = 7;
    OK(sealwright_typed_seal(typed, NULL, 0, &unset, record, sizeof record, &len));
    FAILS(ARGUMENT, sealwright_typed_seal(NULL, NULL, 0, &unset, out, sizeof out, &len));
    FAILS(ARGUMENT, sealwright_typed_seal(typed, NULL, 0, NULL, out, sizeof out, &len));
    FAILS(ARGUMENT, sealwright_typed_seal(typed, NULL, 0, &unset, (uint8_t *)&unset, sizeof unset, &len));
    FAILS(ARGUMENT, sealwright_typed_lookup_values(typed, NULL, 0, &unset, NULL, out, sizeof out, &len));
    FAILS(ARGUMENT, sealwright_typed_needs_rotation(NULL, record, 60, &needed));
    CHECK(!needed);
    FAILS(ARGUMENT, sealwright_typed_reseal(typed, NULL, 0, record, 60, record, 60, &len));
    FAILS(ARGUMENT, sealwright_index_of(NULL, &unset, out, sizeof out, &len));
    FAILS(ARGUMENT, sealwright_index_of(index, &STRING(TEXT, "7"), out, sizeof out, &len));
    FAILS(BUFFER, sealwright_index_of(index, &unset, out, SEALWRIGHT_INDEX_SIZE - 1, &len));
    FAILS(ARGUMENT, sealwright_row_id(NULL, out, sizeof out, &len));
    FAILS(ARGUMENT, sealwright_row_id(&(sealwright_value){0}, out, sizeof out, &len));

    OK(sealwright_typed_open(typed, NULL, 0, record, 60, &value, NULL, 0, &len));
    CHECK(value.integer == 7);
    FAILS(ARGUMENT, sealwright_typed_open(typed, NULL, 0, record, 60, &value, NULL, 0, NULL));
    CHECK(value.integer == 0);
    len = 1;
    FAILS(ARGUMENT, sealwright_typed_open(typed, NULL, 0, record, 60, NULL, NULL, 0, &len));
    CHECK(len == 0);
    FAILS(ARGUMENT, sealwright_typed_open(typed, NULL, 0, record, 60, &value, (uint8_t *)&value, 8, &len));
    FAILS(ARGUMENT, sealwright_typed_open(typed, NULL, 0, record, 60, &value, record, 60, &len));

    sealwright_typed_free(typed), sealwright_typed_free(NULL);
    sealwright_index_free(index), sealwright_index_free(NULL);
    sealwright_keyring_free(keyring);
}
