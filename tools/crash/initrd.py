"""Gets a Debian kernel, and packs the guest's root file system."""

import lzma
import re
import shutil
import subprocess
from pathlib import Path


def unpack_kernel(package: str, cache: Path) -> Path:
    """Unpack, and do not install, the image that a package such as linux-image-amd64 stands for."""
    depends = subprocess.check_output(["apt-cache", "depends", package], text=True)
    image = re.search(r"Depends: (linux-image-\S+)", depends)
    folder = cache / (image[1] if image else package)
    if not folder.exists():
        download = cache / "download"
        shutil.rmtree(download, ignore_errors=True)
        download.mkdir(parents=True)
        subprocess.run(["apt-get", "-qq", "download", folder.name], cwd=download, check=True)
        subprocess.run(["dpkg-deb", "-x", *download.glob("*.deb"), download / "root"], check=True)
        (download / "root").rename(folder)
        shutil.rmtree(download)
    return folder


def pack(root: Path, kernel: Path, filesystem: str, command: Path) -> Path:
    """Add the programs and drivers to `root`, and return its archive."""
    for name in "bin", "dev", "mnt", "modules", "proc", "sys":
        (root / name).mkdir()
    shutil.copy(Path(__file__).with_name("init"), root)
    _add_program(root, command, "sealwright")
    for name in "busybox", "strace":
        _add_program(root, Path(shutil.which(name) or name), name)
    (root / "bin/sh").symlink_to("busybox")
    for index, module in enumerate(_modules(kernel, ["virtio_pci", "virtio_blk", filesystem])):
        (root / f"modules/{index:02}.ko").write_bytes(module)

    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    archive = root.with_suffix(".cpio")
    cpio = ["cpio", "--quiet", "--create", "--format=newc", "-O", str(archive)]
    subprocess.run(cpio, cwd=root, input=names, text=True, check=True)
    return archive


def _add_program(root: Path, program: Path, name: str) -> None:
    shutil.copy(program, root / "bin" / name)
    # For a static program ldd fails, and lists nothing.
    libraries = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    for library in re.findall(r"/(\S+) \(0x", libraries):
        (root / library).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path("/", library), root / library)


def _modules(kernel: Path, wanted: list[str]) -> list[bytes]:
    """Each module after those that it needs. One that has no file is built in."""
    files = {path.name.split(".")[0]: path for path in kernel.rglob("*.ko*")}
    ordered = []

    def add(name: str) -> None:
        if path := files.pop(name, None):
            code = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
            for needs in re.findall(rb"\0depends=([^\0]+)", code):
                for need in needs.decode().split(","):
                    add(need)
            ordered.append(code)

    # The file systems ask for their checksum by name, so it is not among their dependencies.
    for name in "crc32c_generic", *wanted:
        add(name)
    return ordered
