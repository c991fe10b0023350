/* Encryptors and decryptors for each kind of reader, and checks on the files that they make. */
#include <stdlib.h>

#include "check.h"

sealwright_encryptor *new_encryptor(void) {
    sealwright_encryptor *encryptor;
    OK(sealwright_encryptor_new(&encryptor));
    return encryptor;
}

sealwright_decryptor *new_decryptor(void) {
    sealwright_decryptor *decryptor;
    OK(sealwright_decryptor_new(&decryptor));
    return decryptor;
}

pair keyring_pair(const sealwright_keyring *keyring) {
    pair made = {new_encryptor(), new_decryptor()};
    OK(sealwright_encryptor_add_keyring(made.encryptor, keyring));
    OK(sealwright_decryptor_add_keyring(made.decryptor, keyring));
    return made;
}

pair passphrase_pair(const char *passphrase) {
    pair made = {new_encryptor(), new_decryptor()};
    OK(sealwright_encryptor_set_passphrase(made.encryptor, passphrase));
    OK(sealwright_encryptor_set_passphrase_cost(made.encryptor, 1024, 3, 4));
    OK(sealwright_decryptor_set_passphrase(made.decryptor, passphrase));
    return made;
}

pair file_pair(const char *recipient_path, const char *identity_path) {
    pair made = {new_encryptor(), new_decryptor()};
    bytes recipient = contents(recipient_path), identity = contents(identity_path);
    OK(sealwright_encryptor_add_recipient(made.encryptor, (const char *)recipient.data));
    OK(sealwright_decryptor_add_identity(made.decryptor, identity.data, identity.len, "open sesame"));
    free(recipient.data), free(identity.data);
    return made;
}

pair named_pair(const char *name) {
    char recipient[64], identity[64];
    snprintf(recipient, sizeof recipient, "%s.recipient", name);
    snprintf(identity, sizeof identity, "%s.identity", name);
    return file_pair(recipient, identity);
}

ptrdiff_t service_convert(void *user, const uint8_t *input, size_t input_len, uint8_t *out, size_t out_capacity) {
    service *own = user;
    CHECK(pthread_equal(own->thread, pthread_self()) && out_capacity == input_len + (16 << 10));
    own->calls++;
    for (size_t i = 0; i < input_len; i++)
        out[i] = input[i] ^ own->mask;
    ptrdiff_t fault = own->fault;
    own->fault = 0;
    return fault ? fault : (ptrdiff_t)input_len;
}

pair service_pair(const char *name, service *outside) {
    pair made = {new_encryptor(), new_decryptor()};
    outside->thread = pthread_self();
    OK(sealwright_encryptor_add_external(made.encryptor, name, service_convert, outside));
    OK(sealwright_decryptor_add_external(made.decryptor, name, service_convert, outside));
    return made;
}

void free_pair(pair both) {
    sealwright_encryptor_free(both.encryptor);
    sealwright_decryptor_free(both.decryptor);
}

bool file_is(const char *path, bytes expected) {
    bytes found = contents(path);
    bool equal = same(found.data, found.len, expected.data, expected.len);
    free(found.data);
    return equal;
}

bool file_has(const char *path, const char *text) {
    bytes found = contents(path);
    bool has = strstr((const char *)found.data, text) != NULL;
    free(found.data);
    return has;
}

bool opens_to(const sealwright_decryptor *decryptor, const char *path, const char *plain_path) {
    if (sealwright_decrypt_file(decryptor, path, "opened", true) != SEALWRIGHT_OK)
        return false;
    bytes plain = contents(plain_path);
    CHECK(file_is("opened", plain) && remove("opened") == 0);
    free(plain.data);
    return true;
}
