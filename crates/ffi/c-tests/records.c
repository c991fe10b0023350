#include "check.h"

void keyrings(void) {
    sealwright_keyring *first, *second;
    uint8_t text[500], again[500];
    size_t len, again_len;

    FAILS(KEY, sealwright_keyring_from_key(TEXT("hunter2"), &first));
    FAILS(KEY, sealwright_keyring_parse(TEXT("# a comment\nhunter2\n"), &first));
    CHECK(last_error_has("line 2") && !last_error_has("hunter2"));

    OK(sealwright_keyring_from_key(TEXT("a key of exactly thirty-two byte"), &first));
    OK(sealwright_keyring_to_text(first, text, sizeof text, &len));
    OK(sealwright_keyring_parse(text, len, &second));
    OK(sealwright_keyring_save_new(second, "not UTF-8 \xff"));
    FAILS(EXISTS, sealwright_keyring_save_new(second, "not UTF-8 \xff"));
    sealwright_keyring_free(second);
    OK(sealwright_keyring_load("not UTF-8 \xff", &second));
    OK(sealwright_keyring_to_text(second, again, sizeof again, &again_len));
    CHECK(same(text, len, again, again_len));
    sealwright_keyring_free(first);
    sealwright_keyring_free(second);
}

void record_kinds(void) {
    const size_t overheads[] = {52, 36, 8, 0};
    sealwright_keyring *keyring = new_keyring();
    sealwright_records *kinds[4], *other;

    OK(sealwright_records_randomized(keyring, "users.note", &kinds[0]));
    OK(sealwright_records_deterministic(keyring, "users.note", &kinds[1]));
    OK(sealwright_records_compact(keyring, "users.note", 8, &kinds[2]));
    OK(sealwright_records_compact_unauthenticated(keyring, "users.note", &kinds[3]));
    FAILS(ARGUMENT, sealwright_records_compact(keyring, "users.note", 0, &other));
    OK(sealwright_records_deterministic(keyring, "users.name", &other));
    sealwright_keyring_free(keyring);

    for (int i = 0; i < 4; i++) {
        uint8_t record[64], again[64], value[64];
        size_t len, value_len;
        OK(sealwright_records_seal(kinds[i], TEXT("row 7"), TEXT("no nuts"), record, 64, &len));
        OK(sealwright_records_seal(kinds[i], TEXT("row 7"), TEXT("no nuts"), again, 64, &len));
        CHECK(len == 7 + overheads[i] && sealwright_records_overhead(kinds[i]) == overheads[i]);
        CHECK(same(record, len, again, len) == (i > 0));
        OK(sealwright_records_open(kinds[i], TEXT("row 7"), record, len, value, 7, &value_len));
        CHECK(same(value, value_len, TEXT("no nuts")));
        FAILS(REJECTED, sealwright_records_open(other, TEXT("row 7"), record, len, value, 64, &value_len));
        CHECK(sealwright_records_open(kinds[i], TEXT("row 8"), record, len, value, 64, &value_len) ==
              (overheads[i] ? SEALWRIGHT_ERROR_REJECTED : SEALWRIGHT_OK));
        sealwright_records_free(kinds[i]);
    }
    sealwright_records_free(other);
}

void record_rotation(void) {
    sealwright_keyring *old = new_keyring(), *rotated;
    sealwright_records *before, *after, *compact;
    uint8_t record[39], resealed[39], lookups[2 * 39];
    size_t len;
    bool needed;

    OK(sealwright_keyring_save_new(old, "app.keys"));
    OK(sealwright_keyring_rotate_file("app.keys", &rotated));
    OK(sealwright_records_deterministic(old, "users.name", &before));
    OK(sealwright_records_deterministic(rotated, "users.name", &after));
    FAILS(ARGUMENT, sealwright_records_compact(rotated, "users.name", 8, &compact));

    OK(sealwright_records_seal(before, NULL, 0, TEXT("Ada"), record, 39, &len));
    OK(sealwright_records_needs_rotation(after, record, 39, &needed));
    CHECK(needed);
    OK(sealwright_records_reseal(after, NULL, 0, record, 39, resealed, 39, &len));
    OK(sealwright_records_needs_rotation(after, resealed, 39, &needed));
    CHECK(!needed);
    OK(sealwright_records_lookup_values(after, NULL, 0, TEXT("Ada"), lookups, sizeof lookups, &len));
    CHECK(same(lookups, 39, resealed, 39) && same(lookups + 39, len - 39, record, 39));

    sealwright_records_free(before), sealwright_records_free(after);
    sealwright_keyring_free(old), sealwright_keyring_free(rotated);
}
