/* Looking at who may open a file, and changing it. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "check.h"

/* Whether the file's JSON, which must be the same from memory, has `words` once its blanks are gone. */
static bool described_as(const char *path, const char *words) {
    size_t len, kept = 0;
    FAILS(BUFFER, sealwright_inspect_file(path, NULL, 0, &len));
    bytes file = contents(path), json = uninitialised(len + 1), again = uninitialised(len);
    FAILS(BUFFER, sealwright_inspect(file.data, file.len, again.data, again.len - 1, &len));
    OK(sealwright_inspect(file.data, file.len, again.data, len, &again.len));
    OK(sealwright_inspect_file(path, json.data, len, &json.len));
    CHECK(same(json.data, json.len, again.data, again.len));
    for (size_t i = 0; i < json.len; i++)
        if (json.data[i] > ' ')
            json.data[kept++] = json.data[i];
    json.data[kept] = 0;
    bool has = strstr((const char *)json.data, words) != NULL;
    free(file.data), free(json.data), free(again.data);
    return has;
}

void inspection(void) {
    service outside = {.mask = 0x55};
    pair kms = service_pair("a\"b", &outside);
    uint8_t out[1000];
    size_t len = 1;

    OK(sealwright_encrypt_file(kms.encryptor, "long", "sealed", false));
    CHECK(described_as("sealed", "\"format\":\"sealwright\"") && described_as("sealed", "\"a\\\"b\""));
    CHECK(described_as("sealed", "\"payload_bytes\":140000") && outside.calls == 1);
    CHECK(described_as("long.age", "\"format\":\"age\"") && described_as("long.age", "\"payload_bytes\":140000"));
    CHECK(described_as("long.txt.age", "\"armored\":true") && described_as("long.txt.age", "X25519"));

    bytes sealed = contents("sealed");
    FAILS(REJECTED, sealwright_inspect(sealed.data, 20, out, sizeof out, &len));
    CHECK(len == 0);
    FAILS(REJECTED, sealwright_inspect(NULL, 0, out, sizeof out, &len));
    FAILS(REJECTED, sealwright_inspect_file(PLAIN, out, sizeof out, &len));
    CHECK(last_error_has(PLAIN));
    FAILS(IO, sealwright_inspect_file("absent", out, sizeof out, &len));
    FAILS(IO, sealwright_inspect_file("samples", out, sizeof out, &len));
    FAILS(ARGUMENT, sealwright_inspect(NULL, 1, out, sizeof out, &len));
    FAILS(ARGUMENT, sealwright_inspect(sealed.data, sealed.len, sealed.data, sealed.len, &len));
    FAILS(ARGUMENT, sealwright_inspect(sealed.data, sealed.len, out, sizeof out, NULL));
    FAILS(ARGUMENT, sealwright_inspect_file(NULL, out, sizeof out, &len));
    FAILS(ARGUMENT, sealwright_inspect_file("sealed", NULL, sizeof out, &len));
    free(sealed.data);
    free_pair(kms);
}

typedef sealwright_status rewrite_fn(const sealwright_decryptor *, const sealwright_encryptor *, const char *,
                                     size_t *);

static void check_rewrite(rewrite_fn *rewrite, bool keeps_chunks) {
    sealwright_keyring *keyring = new_keyring();
    service outside = {.mask = 0x55};
    pair old = keyring_pair(keyring), kms = service_pair("kms", &outside), nobody = {new_encryptor(), NULL};
    const struct timespec times[2] = {{.tv_sec = 1000000000}, {.tv_sec = 1000000000}};
    struct stat status;
    size_t dropped = 9;

    OK(sealwright_encryptor_add_external(old.encryptor, "kms", service_convert, &outside));
    OK(sealwright_encrypt_file(old.encryptor, "long", "sealed", true));
    CHECK(chmod("sealed", 0640) == 0 && utimensat(AT_FDCWD, "sealed", times, 0) == 0);
    bytes before = contents("sealed");

    FAILS(ARGUMENT, rewrite(NULL, kms.encryptor, "sealed", &dropped));
    CHECK(dropped == 0);
    FAILS(ARGUMENT, rewrite(old.decryptor, NULL, "sealed", &dropped));
    FAILS(ARGUMENT, rewrite(old.decryptor, kms.encryptor, NULL, &dropped));
    FAILS(ARGUMENT, rewrite(old.decryptor, kms.encryptor, "sealed", NULL));
    FAILS(ARGUMENT, rewrite(old.decryptor, nobody.encryptor, "sealed", &dropped));
    FAILS(IO, rewrite(old.decryptor, kms.encryptor, "absent", &dropped));
    outside.fault = -ETIMEDOUT;
    FAILS(IO, rewrite(old.decryptor, kms.encryptor, "sealed", &dropped));
    CHECK(last_error_has("sealed: ") && file_is("sealed", before));
    write_file("cut", (bytes){before.data, before.len - 1});
    FAILS(REJECTED, rewrite(old.decryptor, kms.encryptor, "cut", &dropped));
    CHECK(file_is("cut", (bytes){before.data, before.len - 1}));

    OK(rewrite(old.decryptor, old.encryptor, "sealed", &dropped));
    CHECK(dropped == 0);
    OK(rewrite(old.decryptor, kms.encryptor, "sealed", &dropped));
    CHECK(dropped == 1 && opens_to(kms.decryptor, "sealed", "long"));
    FAILS(REJECTED, rewrite(old.decryptor, old.encryptor, "sealed", &dropped));
    CHECK(stat("sealed", &status) == 0 && (status.st_mode & 0777) == 0640 && status.st_mtime == times[1].tv_sec);
    bytes after = contents("sealed");
    CHECK(same(before.data + before.len - 1000, 1000, after.data + after.len - 1000, 1000) == keeps_chunks);

    pair age = named_pair("age");
    sealwright_status converted = rewrite(age.decryptor, kms.encryptor, "long.age", &dropped);
    CHECK((converted == SEALWRIGHT_OK) == !keeps_chunks && dropped == !keeps_chunks);
    CHECK(opens_to(keeps_chunks ? age.decryptor : kms.decryptor, "long.age", "long"));
    free(before.data), free(after.data);
    free_pair(old), free_pair(kms), free_pair(nobody), free_pair(age);
    sealwright_keyring_free(keyring);
}

void rewrapping_and_rekeying(void) {
    check_rewrite(sealwright_rewrap_file, true);
    check_rewrite(sealwright_rekey_file, false);
}
