/* age plugins. ../test puts age-plugin-toy on PATH, and makes a key for each of its habits. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

typedef struct {
    const char *pin;
    /* If not 0, what the next prompt of the kind `fault_at` returns. */
    ptrdiff_t fault;
    uint32_t fault_at;
    bool declines;
    char seen[300];
    const uint8_t *pin_place;
    pthread_t thread;
} person;

static ptrdiff_t attend(void *user, const sealwright_prompt *prompt, uint8_t *answer, size_t capacity) {
    person *own = user;
    size_t used = strlen(own->seen);
    CHECK(pthread_equal(own->thread, pthread_self()) && capacity == 4 << 10);
    CHECK(strcmp(prompt->plugin, "age-plugin-toy") == 0);
    snprintf(own->seen + used, sizeof own->seen - used, "%u %s [%s/%s] ", prompt->kind, prompt->text,
             prompt->yes ? prompt->yes : "", prompt->no ? prompt->no : "");
    if (own->fault && own->fault_at == prompt->kind) {
        own->fault_at = 0;
        return own->fault;
    }
    if (prompt->kind == SEALWRIGHT_PROMPT_MESSAGE || prompt->kind == SEALWRIGHT_PROMPT_CONFIRM)
        return prompt->kind == SEALWRIGHT_PROMPT_CONFIRM && !own->declines;
    const char *text = prompt->kind == SEALWRIGHT_PROMPT_SECRET ? own->pin : "42";
    own->pin_place = memcpy(answer, text, strlen(text));
    return (ptrdiff_t)strlen(text);
}

static bool no_child_is_left(void) {
    return waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD;
}

void plugins_and_their_prompts(void) {
    const char *all = "1 Touch the token [/] 4 Use the token? [Use it/Skip it] 2 Serial number: [/] "
                      "3 PIN for the token: [/] ";
    person writer = {.pin = "1234", .thread = pthread_self()}, reader = writer;
    pair toy = named_pair("talkative"), escape = named_pair("escape");

    FAILS(IO, sealwright_encrypt_file(toy.encryptor, PLAIN, "sealed", false));
    CHECK(last_error_has("toy") && last_error_has("not confirmed"));
    OK(sealwright_encryptor_set_prompt(toy.encryptor, attend, &writer));
    OK(sealwright_decryptor_set_prompt(toy.decryptor, attend, &reader));
    FAILS(ARGUMENT, sealwright_encryptor_set_prompt(NULL, attend, &writer));
    FAILS(ARGUMENT, sealwright_encryptor_set_prompt(toy.encryptor, NULL, &writer));
    FAILS(ARGUMENT, sealwright_decryptor_set_prompt(NULL, attend, &reader));
    FAILS(ARGUMENT, sealwright_decryptor_set_prompt(toy.decryptor, NULL, &reader));
    OK(sealwright_encrypt_file(toy.encryptor, PLAIN, "sealed", false));
    CHECK(opens_to(toy.decryptor, "sealed", PLAIN));
    CHECK(strcmp(writer.seen, all) == 0 && strcmp(reader.seen, all) == 0);

    reader.seen[0] = 0;
    OK(sealwright_decryptor_set_prompt(escape.decryptor, attend, &reader));
    CHECK(opens_to(escape.decryptor, "sealed", PLAIN) && strstr(reader.seen, "after") && !strchr(reader.seen, 0x1b));

    /* A file that names a plugin does not run it. */
    pair stranger = named_pair("age");
    CHECK(setenv("TOY_PLUGIN_LOG", "log", 1) == 0);
    FAILS(REJECTED, sealwright_decrypt_file(stranger.decryptor, "sealed", "opened", false));
    CHECK(access("log", F_OK) != 0 && opens_to(escape.decryptor, "sealed", PLAIN) && access("log", F_OK) == 0);

    bytes recipient = contents("toy.recipient"), identity = contents("toy.identity");
    CHECK(setenv("PATH", "/nonexistent", 1) == 0);
    FAILS(KEY, sealwright_encryptor_add_recipient(toy.encryptor, (const char *)recipient.data));
    CHECK(last_error_has("age-plugin-toy"));
    FAILS(KEY, sealwright_decryptor_add_identity(toy.decryptor, identity.data, identity.len, NULL));
    CHECK(no_child_is_left());
    free(recipient.data), free(identity.data);
    free_pair(toy), free_pair(escape), free_pair(stranger);
}

void failing_prompts(void) {
    const struct {
        person who;
        /* Null if the file opens all the same. */
        const char *cause;
    } cases[] = {
        {{.pin = "1234", .fault = -EINTR, .fault_at = SEALWRIGHT_PROMPT_SECRET}, NULL},
        {{.pin = "1234", .fault = -ENOTTY, .fault_at = SEALWRIGHT_PROMPT_MESSAGE}, NULL},
        {{.fault = -ENOTTY, .fault_at = SEALWRIGHT_PROMPT_SECRET}, "wrong PIN"},
        {{.fault = -ENOTTY, .fault_at = SEALWRIGHT_PROMPT_CONFIRM}, "not confirmed"},
        {{.declines = true}, "not confirmed"},
        {{.fault = -ENOMEM, .fault_at = SEALWRIGHT_PROMPT_MESSAGE}, "Cannot allocate"},
        {{.fault = -ECANCELED, .fault_at = SEALWRIGHT_PROMPT_SECRET}, "cancelled"},
        {{.fault = (4 << 10) + 1, .fault_at = SEALWRIGHT_PROMPT_TEXT}, "impossible count"},
        {{.fault = 2, .fault_at = SEALWRIGHT_PROMPT_CONFIRM}, "neither 0 nor 1"},
        /* Long, since malloc writes over the start of what is freed. */
        {{.pin = "a PIN that is long, and is also the wrong one"}, "wrong PIN"},
        {{.pin = "a PIN that is long, and is in Latin-1: caf\xe9"}, "not UTF-8"},
    };
    pair quiet = named_pair("toy"), toy = named_pair("talkative");

    OK(sealwright_encrypt_file(quiet.encryptor, PLAIN, "sealed", false));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        person who = cases[i].who;
        who.thread = pthread_self();
        OK(sealwright_decryptor_set_prompt(toy.decryptor, attend, &who));
        if (cases[i].cause) {
            FAILS(IO, sealwright_decrypt_file(toy.decryptor, "sealed", "opened", false));
            CHECK(last_error_has(cases[i].cause) && !last_error_has("a PIN") && access("opened", F_OK) != 0);
            CHECK(!who.pin || !is_left_at(who.pin_place + 32, (const uint8_t *)who.pin + 32, 8));
        } else {
            CHECK(opens_to(toy.decryptor, "sealed", PLAIN));
        }
        CHECK(no_child_is_left());
    }
    free_pair(quiet), free_pair(toy);
}

/* Ways to die, as shell scripts that stand in for the plugin. */
static const char *const DEATHS[] = {
    "exit 7",
    "echo dying >&2; kill -KILL $$",
    /* The answer to this message is sure to meet a closed pipe. */
    "while read -r line && [ \"$line\" != '-> done' ]; do :; done; exec <&-; printf -- '-> msg\\naGk\\n'",
    /* This one has to be killed, which takes two seconds. */
    "echo nonsense; exec sleep 1000",
};
#define QUICK_DEATHS 3

static void reap_all(int number) {
    int saved = errno;
    (void)number;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    errno = saved;
}

/* Encrypts or decrypts, in a process that has no standard streams if `bare`. */
static sealwright_status run(pair keys, bool encrypt, bool bare) {
    int saved[3];
    bool still_closed = true;
    for (int i = 0; i < 3 && bare; i++)
        CHECK((saved[i] = fcntl(i, F_DUPFD_CLOEXEC, 10)) >= 0 && close(i) == 0);
    sealwright_status status = encrypt ? sealwright_encrypt_file(keys.encryptor, PLAIN, "sealed", true)
                                       : sealwright_decrypt_file(keys.decryptor, "sealed", "opened", true);
    for (int i = 0; i < 3 && bare; i++) {
        still_closed &= fcntl(i, F_GETFD) < 0;
        CHECK(dup2(saved[i], i) == i && close(saved[i]) == 0);
    }
    CHECK(still_closed && no_child_is_left());
    return status;
}

static void live_and_die(size_t deaths, bool bare) {
    char *path = strdup(getenv("PATH"));
    pair toy = named_pair("toy"), crash = named_pair("crash");
    bytes plain = contents(PLAIN);

    OK(run(toy, true, bare));
    OK(run(toy, false, bare));
    FAILS(IO, run(crash, false, bare));
    bytes sealed = contents("sealed");
    for (size_t i = 0; i < deaths; i++) {
        char here[1000], search[1100];
        FILE *script = fopen("age-plugin-toy", "w");
        CHECK(script && fprintf(script, "#!/bin/sh\n%s\n", DEATHS[i]) > 0 && fclose(script) == 0);
        CHECK(chmod("age-plugin-toy", 0700) == 0 && getcwd(here, sizeof here));
        snprintf(search, sizeof search, "%s:/usr/bin:/bin", here);
        CHECK(setenv("PATH", search, 1) == 0);
        pair dying = named_pair("toy");
        for (int encrypt = 0; encrypt < (i < QUICK_DEATHS ? 2 : 1); encrypt++) {
            FAILS(IO, run(dying, encrypt, bare));
            CHECK(last_error_has("toy"));
        }
        free_pair(dying);
    }
    CHECK(setenv("PATH", path, 1) == 0 && file_is("sealed", sealed) && file_is("opened", plain));
    free(path), free(plain.data), free(sealed.data);
    free_pair(toy), free_pair(crash);
}

void a_plugin_that_dies(void) {
    struct sigaction action, reaper = {.sa_handler = reap_all};
    sigset_t pipe, found;

    /* The parent may have left it ignored or blocked. */
    CHECK(sigemptyset(&pipe) == 0 && sigaddset(&pipe, SIGPIPE) == 0 && signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    CHECK(pthread_sigmask(SIG_UNBLOCK, &pipe, NULL) == 0);
    live_and_die(QUICK_DEATHS + 1, false);
    live_and_die(QUICK_DEATHS, true);
    CHECK(signal(SIGCHLD, SIG_IGN) != SIG_ERR);
    live_and_die(QUICK_DEATHS, false);
    CHECK(sigaction(SIGCHLD, &reaper, &action) == 0 && action.sa_handler == SIG_IGN);
    CHECK(pthread_sigmask(SIG_BLOCK, &pipe, &found) == 0 && !sigismember(&found, SIGPIPE));
    live_and_die(QUICK_DEATHS, false);
    CHECK(sigpending(&found) == 0 && !sigismember(&found, SIGPIPE));
    CHECK(sigaction(SIGPIPE, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
}
