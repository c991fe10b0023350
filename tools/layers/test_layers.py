"""Plants each kind of fault in a small tree that has none, and sees that the check finds it."""

import re
from pathlib import Path

import pytest
import rules
from checks import faults
from main import main

LIBRARY, CORE, FLEX = "crates/sealwright/src", "crates/core/src", "crates/core/src/flex"

TREE = {
    "Cargo.toml": '[workspace.dependencies]\nsealwright-core = { path = "crates/core" }',
    "crates/cli/Cargo.toml": """package.name = "sealwright-cli"
        dependencies.sealwright.path = "../sealwright" """,
    "crates/cli/src/main.rs": "mod inherited; mod args;",
    "crates/ffi/Cargo.toml": 'package.name = "sealwright-ffi"',
    "crates/ffi/src/lib.rs": "",
    "crates/js/Cargo.toml": 'package.name = "sealwright-js"',
    "crates/js/src/lib.rs": "",
    "crates/python/Cargo.toml": 'package.name = "sealwright-python"',
    "crates/python/src/lib.rs": "",
    "tools/reference/Cargo.toml": 'package.name = "reference"',
    "tools/reference/src/lib.rs": "",
    "crates/sealwright/Cargo.toml": """package.name = "sealwright"
        dependencies.sealwright-core.workspace = true
        dev-dependencies.reference.path = "../../tools/reference" """,
    f"{LIBRARY}/lib.rs": """mod error; mod platform; mod buffer; mod text; mod output; mod intermac;
        mod keys; pub mod file; pub mod record; pub mod channel; mod keyring_file;
        pub use error::Error; pub use keys::{keyring::Keyring, key::Key as Secret};
        pub use self::keyring_file::KeyringFile; pub use sealwright_core::flex; pub fn top() {}""",
    f"{LIBRARY}/intermac/mod.rs": "mod sender;",
    "crates/core/Cargo.toml": 'package.name = "sealwright-core"',
    f"{CORE}/lib.rs": "mod backend; mod self_test; pub mod flex; pub mod riv; pub use riv::Riv;",
    f"{CORE}/backend/mod.rs": "mod x86;",
    f"{FLEX}/mod.rs": """mod batch; mod och; mod civ; mod engine; mod config;
        pub use self::batch::Message; pub use self::config::Config; pub struct Flex;""",
    f"{FLEX}/engine/mod.rs": "mod single;",
}


@pytest.fixture
def plant(tmp_path):
    """Appends a line to a file of the tree, and returns the tree's faults."""
    for name, text in TREE.items():
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        for child in re.findall(r"mod (\w+);", text):
            if f"{Path(name).parent}/{child}/mod.rs" not in TREE:
                file.with_name(f"{child}.rs").touch()

    def run(name, text):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a") as stream:
            stream.write(f"\n{text}\n")
        return faults(tmp_path)

    return run


@pytest.mark.parametrize(
    "source",
    [
        "use crate::channel::Error;",
        "pub(crate) use crate::channel;",
        "use crate::{buffer::Buffer, channel::Error};",
        "use crate::{buffer::{a, b}, {channel::{self as c,},},};",
        "use crate::channel::*;",
        "use super::super::channel::Error;",
        "use self::super::super::r#channel::Error;",
        "use super::{super::{channel::Error}};",
        "mod inner { use super::super::super::channel::Error; }",
        "fn f() { use crate::channel::Error; }",
        "fn f() { crate :: channel :: Role::Initiator; }",
        "fn f() -> Vec<super::super::channel::Role> {}",
        "fn f() { <crate::channel::Role as Clone>::clone }",
        "struct S(pub (crate::channel::Role, u8));",
        '#[error("{}", crate::channel::name())] struct S;',
        "macro_rules! m { () => { $crate::channel::f() } }",
        "#[cfg(not(test))] mod m { use crate::channel; }",
        "#[cfg(any(test, unix))] mod m { use crate::channel; }",
        "#[cfg(test)] fn f() {} mod m { use crate::channel; }",
        "#[cfg(test)] mod tests { const C: char = '{'; } use crate::channel;",
        "const C: char = '\"'; use crate::channel; const D: char = '\"';",
        "fn f<'a>(_: crate::channel::Event<'a>) {}",
        'const S: &str = "// /*"; use crate::channel;',
        'const S: &str = r"\\"; use crate::channel; const T: &str = "";',
    ],
)
def test_a_use_of_a_higher_layer_is_found_in_every_spelling(plant, source):
    [fault] = plant(f"{LIBRARY}/intermac/sender.rs", source)
    assert fault.startswith(f"{LIBRARY}/intermac/sender.rs:2: intermac may not use channel (")


@pytest.mark.parametrize(
    "source",
    [
        "use crate::{Error, buffer::Buffer, flex::Flex, output, text::decode};",
        "use super::*; use self::channel::X; use other::channel::Y;",
        "/// [`Channel`](crate::channel::Channel)\n//! [`crate::Keyring`]",
        "// use crate::channel;\n/* /* unsafe */ use crate::channel; */",
        'const S: &str = "\\" crate::channel"; const T: &str = r#"" crate::channel"#;',
        "#[cfg(test)] mod tests { use crate::channel; unsafe fn f() { std::process::id(); } }",
        '#[cfg(all(feature = "x", test))] #[allow(x)] pub(crate) mod t { use crate::channel; }',
        "#[cfg(test)] mod tests;",
        "pub(in crate) fn f() -> impl Sized + use<> {} pub(super) fn g() {}",
        "#![forbid(unsafe_code)] use std::process::{self, Command}; use std::time::Duration;",
    ],
)
def test_what_is_no_fault(plant, source):
    plant(f"{LIBRARY}/intermac/sender/tests.rs", "use crate::channel;")
    assert plant(f"{LIBRARY}/intermac/sender.rs", source) == []


@pytest.mark.parametrize(
    ("file", "source", "expected"),
    [
        (f"{LIBRARY}/output.rs", "use crate::Keyring;", "output may not use keys"),
        (f"{LIBRARY}/output.rs", "fn f() { super::Secret::new() }", "output may not use keys"),
        (f"{LIBRARY}/file.rs", "use crate::KeyringFile;", "file may not use keyring_file"),
        (f"{LIBRARY}/file.rs", "use crate::record::Records;", "file may not use record"),
        (f"{LIBRARY}/channel.rs", "use crate::file::Slot;", "channel may not use file"),
        (f"{LIBRARY}/buffer.rs", "use crate::text;", "buffer may not use text"),
        (f"{LIBRARY}/keys.rs", "use super::*;", "keys may not use lib.rs"),
        (f"{LIBRARY}/keys.rs", "use crate as all;", "keys may not use lib.rs"),
        (f"{LIBRARY}/keys.rs", "fn f() { crate::top() }", "keys may not use lib.rs"),
        (f"{LIBRARY}/error.rs", "use crate::file::{Slot, Decryptor};", "error may not use file"),
        (f"{LIBRARY}/error.rs", "use crate::file;", "error may not use file"),
        (f"{LIBRARY}/lib.rs", "mod stray { mod inner {} }", "stray is in no layer"),
        (f"{CORE}/lib.rs", "mod stray {}", "stray is in no layer"),
        (f"{FLEX}/mod.rs", "mod stray {}", "stray is in no layer"),
        (f"{CORE}/riv.rs", "use crate::flex::Config;", "riv may not use flex"),
        (f"{FLEX}/och.rs", "use crate::Riv;", "flex may not use riv"),
        (f"{CORE}/riv.rs", "use crate::self_test::passes;", "riv may not use self_test"),
        (f"{CORE}/backend/x86.rs", "use crate::riv;", "backend may not use riv"),
        (f"{FLEX}/och.rs", "use super::Message;", "och may not use batch"),
        (f"{FLEX}/och.rs", "use crate::flex::{Config, Flex};", "och may not use mod.rs"),
        (f"{FLEX}/engine/single.rs", "use super::super::och;", "engine may not use och"),
        (f"{LIBRARY}/keys.rs", "fn f() { ::std::process::id() }", "std::process::id belongs"),
        (f"{LIBRARY}/keys.rs", "use std::process::{abort, id};", "std::process::id belongs"),
        (f"{LIBRARY}/keys.rs", "use std::process as p; fn f() { p::id() }", "std::process::id"),
        (f"{LIBRARY}/keys.rs", "use std::process::*;", "std::process::id belongs"),
        (f"{LIBRARY}/lib.rs", "use std::{time::SystemTime};", "std::time::SystemTime belongs"),
        (f"{LIBRARY}/keys.rs", "use std::time; type T = time::SystemTime;", "std::time::System"),
        (f"{LIBRARY}/platform.rs", "fn f() { unsafe {} }", "unsafe is not allowed"),
        (f"{FLEX}/och.rs", "unsafe impl Send for S {}", "unsafe is not allowed"),
        ("crates/cli/src/args.rs", "#[unsafe(no_mangle)] fn f() {}", "unsafe is not allowed"),
        (f"{LIBRARY}/keys.rs", '#[path = "file.rs"] mod f {}', "source that is not where"),
        (f"{LIBRARY}/keys.rs", "mod missing;", "source that is not where"),
        ("tools/reference/src/lib.rs", 'include!("../riv.rs");', "source that is not where"),
    ],
)
def test_each_rule_for_source(plant, file, source, expected):
    [fault] = plant(file, source)
    line = TREE.get(file, "").count("\n") + 2
    assert fault.startswith(f"{file}:{line}: {expected}")


@pytest.mark.parametrize(
    ("file", "source"),
    [
        (f"{LIBRARY}/keyring_file.rs", "use crate::{Keyring, file::Encryptor, output};"),
        (f"{LIBRARY}/error.rs", "use crate::file::Slot; fn f() { crate::file::Slot::Key }"),
        (f"{LIBRARY}/buffer.rs", "use crate::{Error, platform};"),
        (f"{LIBRARY}/platform.rs", "use std::{process::id, time::SystemTime};"),
        (f"{FLEX}/och.rs", "use super::{Config, civ, engine}; use crate::backend;"),
        (f"{FLEX}/batch.rs", "use super::Flex;"),
        (f"{CORE}/backend/x86.rs", "unsafe fn f() { crate::self_test::passes() }"),
        ("crates/cli/src/inherited.rs", "unsafe fn f() { std::process::id() }"),
        ("crates/ffi/src/lib.rs", "unsafe fn f() {}"),
    ],
)
def test_what_the_rules_allow(plant, file, source):
    assert plant(file, source) == []


@pytest.mark.parametrize(
    ("crate", "entry", "used"),
    [
        ("crates/core", 'dependencies.sealwright.path = "../sealwright"', "crates/sealwright"),
        ("crates/core", 'dependencies.reference = "1"', "tools/reference"),
        ("crates/core", 'dependencies.x.path = "../../tools/bench"', "tools/bench"),
        ("crates/sealwright", 'build-dependencies.x.package = "sealwright-cli"', "crates/cli"),
        ("crates/ffi", 'target.unix.dependencies.x.path = "../python"', "crates/python"),
        ("tools/reference", "dev-dependencies.sealwright-core.workspace = true", "crates/core"),
    ],
)
def test_crates_depend_one_way(plant, crate, entry, used):
    file = f"{crate}/Cargo.toml"
    assert plant(file, entry) == [f"{file}: {crate} may not depend on {used}"]


def test_a_new_crate_needs_a_layer(plant):
    file = "crates/new/Cargo.toml"
    assert plant(file, 'package.name = "new"') == [f"{file}: the crate is in no layer"]


def test_a_fault_is_printed_and_fails_the_command(plant, tmp_path, capsys):
    assert main([str(tmp_path)]) == 0
    [fault] = plant(f"{LIBRARY}/keys.rs", '/*\n*/ const S: &str = "\n";\nuse crate::{\nfile};')
    assert main([str(tmp_path)]) == 1
    assert fault == f"{LIBRARY}/keys.rs:6: keys may not use file (crate::file)"
    assert fault in capsys.readouterr().err


def test_the_layers_of_flex_are_those_of_the_manual():
    manual = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    [table] = [part for part in manual.split("\n\n") if "\n| `framing.rs` |" in part]
    rows = [re.findall(r"`(\w+)(?:\.rs|/)`", row.split("|")[1]) for row in table.splitlines()[2:]]
    unlisted = {"mod", "hazmat", "known_answer"}
    assert [set(row) - unlisted for row in reversed(rows)] == [
        set(layer.split()) - unlisted for layer in rules.FLEX.layers
    ]
