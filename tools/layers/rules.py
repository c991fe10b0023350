"""The rules: who may use whom. To give a new module or crate its place, add it here."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Stack:
    """The modules right under `root`, in layers from the bottom. `root` is in the top one."""

    crate: str
    root: tuple[str, ...]
    layers: list[str]
    """A module may use those below it. `a b` may use each other too, and `a | b` may not."""
    exceptions: dict[str, set[str]] = field(default_factory=dict)
    """What a module may name all the same, each as `module::Item`."""


CRATES = {
    "crates/cli": {"crates/sealwright"},
    "crates/ffi": {"crates/sealwright"},
    "crates/js": {"crates/sealwright"},
    "crates/python": {"crates/sealwright"},
    "crates/sealwright": {"crates/core"},
    "crates/core": set(),
    "tools/reference": set(),
}
"""The crates of this repository that each may depend on."""

REFERENCE = "tools/reference"
"""Any crate's tests may use it, and it uses none of ours even in its own."""

LIBRARY = Stack(
    "crates/sealwright",
    (),
    [
        "error",
        "platform buffer threads backend win32",
        "derive text",
        "random output intermac",
        "keys",
        "file | record | channel",
        "keyring_file",
    ],
    # The plain data that errors carry.
    {"error": {"file::PassphraseCost", "file::Slot", "keys::KeyId", "output::Late"}},
)

CORE = Stack(
    "crates/core",
    (),
    [
        "error secret backend",
        "copa | flex | mee_cbc | riv | intermac_padding",
        "self_test",
    ],
    # A wide back end is offered only once every scheme has given a known answer on it.
    {"backend": {"self_test::passes"}},
)

FLEX = Stack(
    "crates/core",
    ("flex",),
    [
        "parcel pass multiples config",
        "permutation",
        "engine",
        "sweep",
        "subkey hash",
        "och piv civ feistel",
        "dispatch",
        "framing",
        "batch incremental drop_in hazmat known_answer",
    ],
)

STACKS = [LIBRARY, CORE, FLEX]

PLATFORM = "crates/sealwright/src/platform.rs"
PLATFORM_ONLY = {"std::process::id", "std::time::SystemTime"}
"""What no other file of that crate may name."""

UNSAFE = (
    "crates/core/src/backend/",
    "crates/ffi/",
    "crates/python/",
    "crates/sealwright/src/win32.rs",
    "crates/cli/src/inherited.rs",
    "crates/cli/src/windows/calls.rs",
)
"""Where `unsafe` may stand."""
