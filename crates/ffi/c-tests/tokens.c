/* Tokens, and the text form of records. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

#define ANY SEALWRIGHT_ANY_AGE

/* If it is not negative, the time that the library sees. */
static int64_t now = -1;

int clock_gettime(clockid_t clock, struct timespec *time) {
    if (clock != CLOCK_REALTIME || now < 0)
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time = (struct timespec){.tv_sec = now};
    return 0;
}

static sealwright_tokens *new_tokens(const char *purpose) {
    sealwright_keyring *keyring = new_keyring();
    sealwright_tokens *tokens;
    OK(sealwright_tokens_new(keyring, purpose, &tokens));
    sealwright_keyring_free(keyring);
    return tokens;
}

void token_vectors(void) {
    FILE *file = fopen("token.vectors", "r");
    size_t count, len;
    CHECK(file && fscanf(file, "%zu", &count) == 1 && count > 0);
    while (count--) {
        sealwright_status expected = start_vector(file);
        sealwright_keyring *keyring;
        sealwright_tokens *tokens;
        uint64_t max_age;
        CHECK(fscanf(file, "%" SCNd64 " %" SCNu64, &now, &max_age) == 2);
        bytes key = read_hex(file);
        char *purpose = read_string(file);
        bytes ad = read_hex(file), token = read_hex(file), data = read_hex(file), out = uninitialised(data.len);

        OK(sealwright_keyring_from_key(key.data, key.len, &keyring));
        OK(sealwright_tokens_new(keyring, purpose, &tokens));
        CHECK(sealwright_tokens_open(tokens, ad.data, ad.len, token.data, token.len, max_age, out.data, out.len,
                                     &len) == expected);
        CHECK(same(out.data, len, data.data, expected == SEALWRIGHT_OK ? data.len : 0));
        sealwright_tokens_free(tokens), sealwright_keyring_free(keyring);
        free(key.data), free(purpose), free(ad.data), free(token.data), free(data.data), free(out.data);
    }
    fclose(file);
}

void record_text_vectors(void) {
    FILE *file = fopen("record_text.vectors", "r");
    size_t count, len;
    CHECK(file && fscanf(file, "%zu", &count) == 1 && count > 0);
    while (count--) {
        sealwright_status expected = start_vector(file);
        bytes text = read_hex(file), record = read_hex(file), out = uninitialised(text.len);
        CHECK(sealwright_record_from_text(text.data, text.len, out.data, record.len, &len) == expected);
        CHECK(same(out.data, len, record.data, record.len));
        if (expected == SEALWRIGHT_OK) {
            FAILS(BUFFER, sealwright_record_to_text(record.data, record.len, out.data, out.len - 1, &len));
            OK(sealwright_record_to_text(record.data, record.len, out.data, len, &len));
            CHECK(same(out.data, len, text.data, text.len));
        }
        free(text.data), free(record.data), free(out.data);
    }
    fclose(file);
}

void a_tokens_life(void) {
    sealwright_tokens *tokens = new_tokens("reset");
    uint8_t token[105], again[105], data[6] = "......";
    size_t token_len, len;
#define OPEN(ad, max_age) sealwright_tokens_open(tokens, TEXT(ad), token, token_len, max_age, data, 6, &len)

    now = 1000;
    OK(sealwright_tokens_issue(tokens, TEXT("ad"), TEXT("user 7"), 900, token, sizeof token, &token_len));
    OK(sealwright_tokens_issue(tokens, TEXT("ad"), TEXT("user 7"), 900, again, sizeof again, &len));
    CHECK(len == token_len && !same(token, len, again, len));

    now = 939;
    FAILS(REJECTED, OPEN("ad", ANY));
    CHECK(last_error_has("not yet valid"));
    now = 1900;
    FAILS(REJECTED, OPEN("other", ANY));
    FAILS(EXPIRED, OPEN("ad", ANY));
    CHECK(last_error_has("expired") && !last_error_has("user 7"));
    now = 1899;
    FAILS(EXPIRED, OPEN("ad", 898));
    CHECK(len == 0);
    FAILS(BUFFER, sealwright_tokens_open(tokens, TEXT("ad"), token, token_len, ANY, data, 5, &len));
    CHECK(len == 6 && same(data, 6, TEXT("......")));
    OK(OPEN("ad", 899));
    CHECK(same(data, len, TEXT("user 7")));

    for (size_t data_len = 0; data_len <= 6; data_len++)
        OK(sealwright_tokens_issue(tokens, NULL, 0, data, data_len, 1, token, 97 + 4 * data_len / 3, &len));
    sealwright_tokens_free(tokens);
}

void tokens_through_a_rotation(void) {
    sealwright_keyring *old = new_keyring(), *rotated;
    sealwright_tokens *before, *after;
    uint8_t token[100];
    size_t token_len, len;

    OK(sealwright_keyring_save_new(old, "app.keys"));
    OK(sealwright_keyring_rotate_file("app.keys", &rotated));
    OK(sealwright_tokens_new(old, "reset", &before));
    OK(sealwright_tokens_new(rotated, "reset", &after));
    OK(sealwright_tokens_issue(before, NULL, 0, NULL, 0, 86400, token, sizeof token, &token_len));
    OK(sealwright_tokens_open(after, NULL, 0, token, token_len, ANY, NULL, 0, &len));
    OK(sealwright_tokens_issue(after, NULL, 0, NULL, 0, 86400, token, sizeof token, &token_len));
    FAILS(REJECTED, sealwright_tokens_open(before, NULL, 0, token, token_len, ANY, NULL, 0, &len));
    CHECK(last_error_has("the token needs key"));

    sealwright_tokens_free(before), sealwright_tokens_free(after);
    sealwright_keyring_free(old), sealwright_keyring_free(rotated);
}

void bad_token_arguments(void) {
    sealwright_keyring *keyring = new_keyring();
    sealwright_tokens *tokens = new_tokens("reset"), *none = tokens;
    uint8_t token[100] = {0};
    size_t len = 1;

    FAILS(ARGUMENT, sealwright_tokens_new(NULL, "reset", &none));
    CHECK(none == NULL);
    FAILS(ARGUMENT, sealwright_tokens_new(keyring, NULL, &none));
    FAILS(ARGUMENT, sealwright_tokens_new(keyring, "reset", NULL));
    FAILS(ARGUMENT, sealwright_tokens_issue(NULL, NULL, 0, NULL, 0, 1, token, 100, &len));
    CHECK(len == 0);
    FAILS(ARGUMENT, sealwright_tokens_issue(tokens, NULL, 0, NULL, 1, 1, token, 100, &len));
    FAILS(ARGUMENT, sealwright_tokens_issue(tokens, NULL, 0, token, 1, 1, token, 100, &len));
    FAILS(ARGUMENT, sealwright_tokens_issue(tokens, NULL, 0, NULL, 0, 0, token, 100, &len));
    FAILS(ARGUMENT, sealwright_tokens_issue(tokens, NULL, 0, NULL, 0, UINT64_MAX, token, 100, &len));
    CHECK(last_error_has("ttl"));
    FAILS(BUFFER, sealwright_tokens_issue(tokens, NULL, 0, NULL, 0, 1, NULL, 0, &len));
    CHECK(len == 96);
    FAILS(ARGUMENT, sealwright_tokens_open(NULL, NULL, 0, token, 96, ANY, NULL, 0, &len));
    FAILS(ARGUMENT, sealwright_tokens_open(tokens, NULL, 0, NULL, 96, ANY, NULL, 0, &len));
    FAILS(ARGUMENT, sealwright_tokens_open(tokens, NULL, 0, token, 96, ANY, token, 100, &len));
    FAILS(ARGUMENT, sealwright_record_to_text(token, 36, token, 100, &len));
    FAILS(ARGUMENT, sealwright_record_from_text(NULL, 5, token, 100, &len));

    sealwright_tokens_free(tokens), sealwright_tokens_free(NULL);
    sealwright_keyring_free(keyring);
}

void the_longest_texts(void) {
    const size_t longest = ((1 << 20) - 5) * 3 / 4;
    sealwright_tokens *tokens = new_tokens("reset");
    bytes data = {calloc(longest + 1, 1), longest + 1}, text = uninitialised((1 << 20) + 1);
    size_t len;

    FAILS(ARGUMENT, sealwright_tokens_issue(tokens, NULL, 0, data.data, longest - 67, 1, text.data, text.len, &len));
    FAILS(ARGUMENT, sealwright_record_to_text(data.data, longest + 1, text.data, text.len, &len));
    OK(sealwright_record_to_text(data.data, longest, text.data, text.len, &len));
    CHECK(len == 1 << 20);
    OK(sealwright_record_from_text(text.data, 1 << 20, data.data, data.len, &len));
    text.data[1 << 20] = 'A';
    FAILS(REJECTED, sealwright_record_from_text(text.data, text.len, data.data, data.len, &len));

    sealwright_tokens_free(tokens);
    free(data.data), free(text.data);
}
