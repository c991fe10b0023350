/* Keyrings, and the records of records.txt. */
#include "check.h"

void keyrings(void) {
    sealwright_keyring *made, *parsed, *rotated, *unused;
    uint8_t text[1000];
    size_t len, rotated_len;
    OK(sealwright_keyring_generate(&made));
    FAILS(BUFFER, sealwright_keyring_to_text(made, NULL, 0, &len));
    OK(sealwright_keyring_to_text(made, text, len, &len));
    OK(sealwright_keyring_parse(text, len, &parsed));
    OK(sealwright_keyring_save_new(parsed, "new.keys"));
    FAILS(EXISTS, sealwright_keyring_save_new(parsed, "new.keys"));
    OK(sealwright_keyring_rotate_file("new.keys", &rotated));
    OK(sealwright_keyring_to_text(rotated, text, sizeof text, &rotated_len));
    CHECK(rotated_len > len);
    FAILS(KEY, sealwright_keyring_parse(TEXT("no key"), &unused));
    FAILS(IO, sealwright_keyring_load("missing.keys", &unused));
    sealwright_keyring_free(made);
    sealwright_keyring_free(parsed);
    sealwright_keyring_free(rotated);
    sealwright_keyring_free(NULL);
}

static sealwright_records *records_of(const char *kind, const char *keyring_path) {
    sealwright_records *records;
    size_t stretch;
    bool compact = sscanf(kind, "compact-%zu", &stretch) == 1;
    sealwright_keyring *keyring = load_keyring(compact ? keyring_path : "keys/rotated.keys");
    if (compact && stretch == 0) OK(sealwright_records_compact_unauthenticated(keyring, "users.email", &records));
    else if (compact) OK(sealwright_records_compact(keyring, "users.email", stretch, &records));
    else if (strcmp(kind, "randomized") == 0) OK(sealwright_records_randomized(keyring, "users.email", &records));
    else OK(sealwright_records_deterministic(keyring, "users.email", &records));
    sealwright_keyring_free(keyring);
    return records;
}

void stored_records(void) {
    FILE *list = fopen("records.txt", "r");
    char kind[32], keyring[64], row[32], hex[1024];
    size_t value_len, count = 0;
    CHECK(list != NULL);
    for (; fscanf(list, "%31s %63s %zu %31s %1023s", kind, keyring, &value_len, row, hex) == 5; count++) {
        subject = kind;
        uint8_t record[512], fresh[512], out[2048];
        size_t record_len = strlen(hex) / 2, ad_len = row[0] == '-' ? 0 : strlen(row), len;
        const uint8_t *ad = (const uint8_t *)row;
        for (size_t i = 0; i < record_len; i++) CHECK(sscanf(hex + 2 * i, "%2hhx", &record[i]) == 1);

        sealwright_records *records = records_of(kind, keyring);
        size_t overhead = sealwright_records_overhead(records);
        CHECK(record_len == value_len + overhead);
        OK(sealwright_records_open(records, ad, ad_len, record, record_len, out, sizeof out, &len));
        CHECK(is_plaintext(out, len, value_len));
        if (overhead >= 16) {
            FAILS(REJECTED, sealwright_records_open(records, TEXT("row-9"), record, record_len, out, sizeof out, &len));
        }

        bool needed, retired = overhead > 32 && strcmp(keyring, "keys/first.keys") == 0;
        OK(sealwright_records_needs_rotation(records, record, record_len, &needed));
        CHECK(needed == retired);
        OK(sealwright_records_reseal(records, ad, ad_len, record, record_len, fresh, sizeof fresh, &len));
        OK(sealwright_records_open(records, ad, ad_len, fresh, len, out, sizeof out, &len));
        CHECK(is_plaintext(out, len, value_len));

        if (strcmp(kind, "randomized") != 0) {
            OK(sealwright_records_seal(records, ad, ad_len, plaintext, value_len, out, sizeof out, &len));
            CHECK(len == record_len && memcmp(out, fresh, len) == 0);
            OK(sealwright_records_lookup_values(records, ad, ad_len, plaintext, value_len, out, sizeof out, &len));
            CHECK(memcmp(out + (retired ? 2 * record_len : 0), record, record_len) == 0);
        }
        sealwright_records_free(records);
    }
    CHECK(count == 32 && fclose(list) == 0);
}
