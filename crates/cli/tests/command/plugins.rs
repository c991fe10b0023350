//! age plugins, played by `tools/plugin/age-plugin-toy`.

use crate::sandbox::Sandbox;
use crate::terminal::Terminal;

/// Has an identity and a `.pub` recipient of one token for each habit, `calm` with none, and `out`,
/// which all of them open.
fn with_token(habits: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "for habit in calm {habits}; do
           age-plugin-toy --keygen token $habit > $habit; sed -n 's/^# recipient: //p' $habit > $habit.pub
         done
         sealwright encrypt -R calm.pub -o out plain"
    ));
    sandbox
}

#[test]
fn a_plugin_opens_files_and_locks_keyrings() {
    let said = with_token("touch").says(
        "toy: Touch the token",
        "sealwright decrypt -i touch out | cmp plain
        sealwright key lock key --to-recipient $(cat calm.pub) 2> /dev/null
        env --ignore-signal=CHLD sealwright rewrap -k key --to-key key --unlock-identity touch sealed",
    );
    assert_eq!(said.matches("Touch").count(), 2, "{said}");
}

#[test]
fn files_for_a_plugin_go_both_ways_with_age() {
    with_token("").ok(
        "age -R calm.pub plain | sealwright decrypt -i calm | cmp plain
        sealwright encrypt --format age -R calm.pub plain | age -d -i calm | cmp plain",
    );
}

#[test]
fn a_plugin_never_runs_because_a_file_named_it() {
    let sandbox = with_token("");
    sandbox.ok("age -R calm.pub -o theirs plain; age-keygen -o id
        sealwright keygen -o locked --to-recipient $(cat calm.pub)");
    let run = |code, arguments| {
        sandbox.fails(
            code,
            "",
            &format!("TOY_PLUGIN_LOG=log sealwright {arguments}"),
        );
    };
    for file in ["out", "theirs"] {
        run(0, format!("inspect {file}"));
        run(1, format!("verify -k key -i id {file}"));
        run(2, format!("verify {file}"));
    }
    run(2, "key list locked".into());
    run(2, "key list locked --unlock-identity id".into());
    sandbox.ok("TOY_PLUGIN_LOG=log sealwright verify -i calm out; [ -s log ]");
}

#[test]
fn a_failure_is_the_plugins_and_comes_before_anything_is_done() {
    let sandbox = with_token("error crash garbage pin");
    sandbox.ok("sealwright keygen -o locked --to-recipient $(cat calm.pub)");
    for (habit, cause) in [
        ("error", "not plugged in"),
        ("crash", "toy"),
        ("garbage", "toy"),
        ("pin", "no terminal to answer on: PIN"),
    ] {
        sandbox.fails(
            3,
            cause,
            &format!("sealwright decrypt -i {habit} -o copy out"),
        );
    }
    for arguments in [
        "encrypt -R error.pub -o new --exec -- touch ran",
        "encrypt -R error.pub --format age -o new --exec -- touch ran",
        "encrypt -R error.pub --new-key new --exec -- touch ran",
        "encrypt -k locked --unlock-identity error -o new --exec -- touch ran",
        "rekey -k key --to-recipient $(cat error.pub) sealed",
        "key lock key --to-recipient $(cat error.pub)",
        "keygen -o new --to-recipient $(cat error.pub)",
        "rotate locked --unlock-identity error",
    ] {
        sandbox.fails(3, "not plugged in", &format!("sealwright {arguments}"));
    }
    let absent = "PATH=/ $(which sealwright)";
    sandbox.fails(2, "age-plugin-toy", &format!("{absent} verify -i calm out"));
    sandbox.fails(
        2,
        "age-plugin-toy",
        &format!("{absent} encrypt -R calm.pub -o new plain"),
    );
}

#[test]
fn a_command_that_cannot_start_leaves_no_header_and_no_new_key() {
    let script = "sealwright encrypt --new-key new --exec -- no-such-program >> plain";
    Sandbox::new().fails(3, "cannot run", script);
}

#[test]
fn a_plugin_asks_on_the_terminal() {
    let sandbox = with_token("pin serial confirm proceed escape");
    let verify = |habit| Terminal::start(&sandbox, &format!("sealwright verify -i {habit} < out"));
    let screen = verify("pin")
        .answer("PIN for the token: ", "1234\n")
        .ends(0, "authentic");
    assert!(!screen.contains("1234"), "{screen}");
    verify("pin")
        .answer("token: ", "4321\n")
        .ends(3, "wrong PIN");
    verify("pin").answer("token: ", "\x04").ends(3, "toy");
    verify("serial")
        .answer("Serial number: ", "42\n")
        .ends(0, "number: 42\r\n");
    let question = "Use the token? [y: Use it, n: Skip it] ";
    verify("confirm")
        .answer(question, "what\n")
        .answer(question, "Y\n")
        .ends(0, "authentic");
    verify("confirm")
        .answer(question, "n\n")
        .ends(3, "not confirmed");
    verify("proceed")
        .answer("[Enter: Go] ", "\n")
        .ends(0, "authentic");
    verify("proceed")
        .answer("[Enter: Go] ", "no\n")
        .ends(3, "not confirmed");
    assert!(!verify("escape").ends(0, "after").contains("\x1b[2J"));

    // The command reads the terminal too, and gets its turn after the plugin.
    let script = "sealwright encrypt -R pin.pub -o new --exec -- sh -c 'echo started >&2; head -1'";
    Terminal::start(&sandbox, script)
        .answer("PIN for the token: ", "1234\n")
        .answer("started\r\n", "hello\n")
        .ends(0, "");
    assert_eq!(sandbox.ok("sealwright decrypt -i calm new"), "hello\n");
}

#[test]
fn a_signal_at_a_plugins_prompt_restores_the_terminal() {
    let sandbox = with_token("pin");
    let script =
        "before=$(stty -g); sh -c 'echo $$ > pid; exec sealwright decrypt -i pin -o copy out'
        [ $? -gt 128 ] && [ $(stty -g) = $before ] && echo restored";
    let terminal = Terminal::start(&sandbox, script).wait_for("token: ");
    sandbox.ok("kill $(cat pid)");
    terminal.ends(0, "restored");
    assert!(!sandbox.path("copy").exists());
}

#[test]
fn the_progress_bar_makes_way_for_a_prompt() {
    let sandbox = with_token("pin");
    sandbox.ok("for n in {1..11}; do age-plugin-toy --keygen other$n long; done | grep -o 'age1.*' > others
        sealwright encrypt --format age -R others -R calm.pub -o wide plain");
    // A long header that comes late has a bar before it has been read.
    let script = "{ head -c1 wide; sleep 2; tail -c+2 wide; } | sealwright verify -i pin";
    let screen = Terminal::start(&sandbox, script)
        .answer("token: ", "1234\n")
        .ends(0, "authentic");
    let before = screen.split_once("age-plugin-toy: PIN").unwrap().0;
    assert!(
        before.is_empty() || before.ends_with("\x1b[2K"),
        "{screen:?}"
    );
}
