"""Debian unstable's Mesa, unpacked in a folder, and how to start a process on each of its chips."""

import os
import subprocess
import sys
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).parent
PACKAGES = ["libvulkan1", "mesa-drm-shim", "mesa-vulkan-drivers"]
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@dataclass(frozen=True)
class Chip:
    # As in the names of Mesa's files.
    driver: str
    shim: str
    variables: dict[str, str] = field(default_factory=dict)
    # The driver's names for its statistics.
    registers: str = ""
    spills: str = ""
    # What the probes would find missing, could they run.
    change: str = ""


def _radv(chip: str, change: str = "") -> Chip:
    return Chip("radeon", "amdgpu", {"AMDGPU_GPU_ID": chip}, "VGPRs", "Spilled VGPRs", change)


def _anv(pci_id: str) -> Chip:
    return Chip("intel", "intel", {"INTEL_DEVICE_ID": pci_id}, "Max live registers", "Spills")


CHIPS = {
    "renoir": _radv("renoir", "-fusedMultiplyAdd"),
    "navi31": _radv("navi31"),
    "iris-xe": _anv("9a49"),
    "arc-a770": _anv("56a0"),
    "adreno-740": Chip(
        "freedreno", "freedreno", {"FD_GPU_ID": "740"}, "Registers used", "STP Count"
    ),
    "m1": Chip("asahi", "asahi", {}, "GPRs", "Spills"),
    "ga102": Chip(
        "nouveau", "nouveau", {"NOUVEAU_CHIPSET": "172"}, "Number of GPRs", "Spills to memory"
    ),
}


def _output(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


class Mesa:
    """Nothing is installed: it has a C library of its own, and runs through that one's loader."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.root = self.folder / "root"
        self.libraries = self.root / "usr/lib" / sysconfig.get_config_var("MULTIARCH")

    def fetch(self, mirror: str | None) -> None:
        if self.root.exists():
            return
        if mirror is None:
            known = _output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
            if not known:
                raise SystemExit("apt knows no Debian mirror; name one with --mirror")
            mirror = known.split()[0]
        apt = self.folder / "apt"
        for name in ("lists/partial", "archives/partial", "none"):
            (apt / name).mkdir(parents=True, exist_ok=True)
        (apt / "status").touch()
        (apt / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror} unstable main\n")
        places = {
            "Etc::SourceList": "sources.list",
            "Etc::SourceParts": "none",
            "State::Lists": "lists",
            "State::Status": "status",
            "Cache": "",
        }
        get = ["apt-get", "-qq", *(f"-oDir::{key}={apt / name}" for key, name in places.items())]
        _output(*get, "update")
        _output(*get, "install", "--download-only", "--no-install-recommends", *PACKAGES)
        _output(*get, "download", "libdrm-dev", cwd=apt / "archives")
        for package in (apt / "archives").glob("*.deb"):
            _output("dpkg", "--extract", package, apt / "root")
        (apt / "root").rename(self.root)

    def build(self) -> None:
        headers = self.root / "usr/include"
        for source, library, *flags in [
            (
                "StandIn.cpp",
                self.folder / "libvulkan.so.1",
                f'-DREAL_LOADER="{self.libraries}/libvulkan.so.1"',
            ),
            (
                "IntelShim.cpp",
                self.libraries / "libintel_noop_drm_shim.so",
                f"-isystem{headers}",
                f"-isystem{headers}/libdrm",
            ),
        ]:
            if (
                not Path(library).exists()
                or Path(library).stat().st_mtime < (HERE / source).stat().st_mtime
            ):
                compiler = os.environ.get("CXX", "c++")
                _output(
                    compiler, "-std=c++20", "-shared", "-fPIC", *flags, HERE / source, "-o", library
                )

    def python(self, chip: Chip) -> tuple[list[str], dict[str, str]]:
        """The command and the environment of an interpreter whose only device is `chip`."""
        loader = next(self.libraries.glob("ld-linux*"))
        shim = self.libraries / f"lib{chip.shim}_noop_drm_shim.so"
        paths = f"{self.folder}:{self.libraries}"
        command = [str(loader), "--library-path", paths, "--preload", str(shim), sys.executable]
        return command, {
            **{name: value for name, value in os.environ.items() if not name.startswith("NDOPT_")},
            **chip.variables,
            "VK_DRIVER_FILES": str(self.root / f"usr/share/vulkan/icd.d/{chip.driver}_icd.json"),
            "VK_LOADER_LAYERS_DISABLE": "~all~",
            "MESA_SHADER_CACHE_DISABLE": "true",
            # The probes' made-up answers must never be kept for a real device.
            "NDOPT_CACHE_DIR": "",
        }
