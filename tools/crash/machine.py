"""The virtual machine and its disks."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
HUNG_AFTER_SECONDS = 1800


@dataclass(frozen=True)
class Filesystem:
    """How to make and mount one. A long commit interval keeps its timer from hiding a fault."""

    mkfs: str
    size: int
    options: str


FILESYSTEMS = {
    "ext4": Filesystem("mkfs.ext4 -q -b 4096", 32 * MIB, "noatime,noinit_itable,commit=3600"),
    "btrfs": Filesystem("mkfs.btrfs -q", 128 * MIB, "noatime,commit=3600"),
    "xfs": Filesystem("mkfs.xfs -q", 300 * MIB, "noatime"),
}


class Machine:
    """A guest without a network, with an empty file system on each of the named disks."""

    def __init__(
        self, folder: Path, kernel: Path, initrd: Path, filesystem: str, disks: list[str]
    ) -> None:
        self._folder, self._filesystem = folder, filesystem
        self._qemu = [
            *("qemu-system-x86_64", "-nodefaults", "-nic", "none", "-no-reboot", "-m", "2G"),
            *("-display", "none", "-serial", "stdio", "-initrd", str(initrd)),
            *("-kernel", str(next(kernel.glob("boot/vmlinuz-*")))),
        ]
        for disk in disks:
            self._blank(disk, FILESYSTEMS[filesystem].size)
            mkfs = [*FILESYSTEMS[filesystem].mkfs.split(), disk]
            subprocess.run(mkfs, cwd=folder, check=True, capture_output=True)
        for index, disk in enumerate(["report", *disks]):
            address = f"addr={2 + index // 8:x}.{index % 8},multifunction=on"
            # The host stays up, so it need not pass a flush on to its own disk.
            self._qemu += ["-drive", f"file={disk},id={disk},format=raw,if=none,cache=unsafe"]
            self._qemu += ["-device", f"virtio-blk-pci,drive={disk},serial={disk},{address}"]

    def boot(self, phase: str) -> Path:
        """Run the guest until it resets, and return a copy of the files that it saw last."""
        self._blank("report", 256 * MIB)
        settings = f"filesystem={self._filesystem} options={FILESYSTEMS[self._filesystem].options}"
        console = subprocess.run(
            [*self._qemu, "-append", f"console=ttyS0 quiet panic=-1 phase={phase} {settings}"],
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            check=True,
            timeout=HUNG_AFTER_SECONDS,
        ).stdout.decode(errors="replace")
        if "guest: done" not in console:
            raise SystemExit(f"{console}\ncrash: the guest failed in the phase '{phase}'")
        (self._folder / phase).mkdir()
        subprocess.run(["tar", "-xmf", "report", "-C", phase], cwd=self._folder, check=True)
        return self._folder / phase

    def _blank(self, disk: str, size: int) -> None:
        with (self._folder / disk).open("wb") as image:
            image.truncate(size)
