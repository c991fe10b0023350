#include <stdlib.h>

#include "check.h"

static void try_vector(FILE *file, const sealwright_flex_config *config, size_t tag_len, bool valid) {
    bytes key = read_hex(file), setup = read_hex(file), nonce = read_hex(file), ad = read_hex(file);
    bytes message = read_hex(file), sealed = read_hex(file), out = uninitialised(sealed.len);
    size_t hidden = config->hidden_nonce_len, visible = hidden ? 0 : nonce.len, len;
    sealwright_flex *flex;

    if (tag_len == 0 || tag_len == 32)
        OK(sealwright_flex_new(config, key.data, key.len, setup.data, setup.len, &flex));
    else
        OK(sealwright_flex_new_with_short_tag(config, tag_len, key.data, key.len, setup.data, setup.len,
                                              &flex));
#define SEAL(function, ...) function(flex, nonce.data, nonce.len, ad.data, ad.len, __VA_ARGS__)
#define OPEN(function, ...) function(flex, nonce.data, visible, ad.data, ad.len, __VA_ARGS__)
    if (valid) {
        CHECK(message.len + sealwright_flex_overhead(flex) == sealed.len);
        OK(SEAL(sealwright_flex_seal, message.data, message.len, out.data, out.len, &len));
        CHECK(same(out.data, len, sealed.data, sealed.len));

        bytes tight = uninitialised(message.len);
        OK(OPEN(sealwright_flex_open, sealed.data, sealed.len, tight.data, tight.len, &len));
        CHECK(same(tight.data, len, message.data, message.len));
        free(tight.data);

        OK(OPEN(sealwright_flex_open_in_place, out.data, out.len, &len));
        CHECK(same(out.data + hidden, len, message.data, message.len));
        OK(SEAL(sealwright_flex_seal_in_place, out.data, out.len));
        CHECK(same(out.data, out.len, sealed.data, sealed.len));
    } else {
        FAILS(REJECTED, OPEN(sealwright_flex_open, sealed.data, sealed.len, out.data, out.len, &len));
        FAILS(REJECTED, OPEN(sealwright_flex_open_in_place, sealed.data, sealed.len, &len));
        for (size_t i = 0; i < sealed.len; i++)
            CHECK(sealed.data[i] == 0);
    }
    sealwright_flex_free(flex);
    free(key.data), free(setup.data), free(nonce.data), free(ad.data);
    free(message.data), free(sealed.data), free(out.data);
}

void flex_vectors(void) {
    FILE *file = fopen("flex.vectors", "r");
    size_t count;
    CHECK(file && fscanf(file, "%zu", &count) == 1 && count > 0);
    while (count--) {
        sealwright_flex_config config;
        size_t tag_len;
        int valid;
        CHECK(fscanf(file, "%d %u %u %zu %zu %zu", &valid, &config.mode, &config.permutation,
                     &config.hidden_nonce_len, &config.stretch, &tag_len) == 6);
        try_vector(file, &config, tag_len, valid);
    }
    fclose(file);
}

void flex_configurations(void) {
    const sealwright_flex_config good = {.mode = SEALWRIGHT_FLEX_OCH}, bad[] = {
        {0},
        {.mode = 5},
        {.mode = SEALWRIGHT_FLEX_OCH, .stretch = 16},
        {.mode = SEALWRIGHT_FLEX_ROBUST},
        {.mode = SEALWRIGHT_FLEX_ROBUST, .stretch = 33},
        {.mode = SEALWRIGHT_FLEX_ROBUST_UNAUTHENTICATED, .stretch = 1},
        {.mode = SEALWRIGHT_FLEX_CIV, .permutation = 2},
        {.mode = SEALWRIGHT_FLEX_CIV, .hidden_nonce_len = 33},
    };
    sealwright_flex *flex;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        FAILS(ARGUMENT, sealwright_flex_new(&bad[i], TEXT("sixteen byte key"), NULL, 0, &flex));
    FAILS(KEY, sealwright_flex_new(&good, TEXT("too short"), NULL, 0, &flex));
}

void flex_short_tags(void) {
    const sealwright_flex_config civ = {.mode = SEALWRIGHT_FLEX_CIV}, bad[] = {
        {.mode = SEALWRIGHT_FLEX_CIV, .stretch = 16},
        {.mode = SEALWRIGHT_FLEX_ROBUST, .stretch = 16},
        {.mode = SEALWRIGHT_FLEX_ROBUST_UNAUTHENTICATED},
    };
    const size_t bad_lens[] = {0, 15, 33, 256 + 16, SIZE_MAX};
    sealwright_flex *flex;
#define NEW(config, tag_len) \
    sealwright_flex_new_with_short_tag(config, tag_len, TEXT("sixteen byte key"), NULL, 0, &flex)
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        FAILS(ARGUMENT, NEW(&bad[i], 16));
    for (size_t i = 0; i < sizeof bad_lens / sizeof *bad_lens; i++)
        FAILS(ARGUMENT, NEW(&civ, bad_lens[i]));
    FAILS(ARGUMENT, NEW(NULL, 16));
    for (size_t tag_len = 16; tag_len <= 32; tag_len++) {
        OK(NEW(&civ, tag_len));
        CHECK(sealwright_flex_overhead(flex) == tag_len);
        sealwright_flex_free(flex);
    }
}
