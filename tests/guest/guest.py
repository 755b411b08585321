"""An emulated AArch64 machine with Debian's kernel, which runs shell commands that are sent to its console."""
import subprocess
from pathlib import Path

MARKER = "@@status "
MOST_SECONDS = 600


class Guest:
    def __init__(self, kernel: Path, initramfs: Path) -> None:
        # QEMU counts instructions only with -icount, and a shift of 0 makes each take one cycle. Its count is
        # of the whole machine, hence the single CPU.
        self.qemu = subprocess.Popen(
            ["timeout", "--foreground", str(MOST_SECONDS), "qemu-system-aarch64", "-nodefaults", "-nic", "none",
             "-machine", "virt", "-accel", "tcg", "-icount", "shift=0", "-cpu", "cortex-a57", "-smp", "1", "-m", "512",
             "-display", "none", "-serial", "stdio", "-no-reboot", "-kernel", kernel, "-initrd", initramfs,
             "-append", "console=ttyAMA0 loglevel=1 panic=-1 cryptomgr.notests"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, errors="replace")
        self.read_answer()

    def read_answer(self) -> tuple[int, str]:
        output = ""
        for line in self.qemu.stdout:
            if line.startswith(MARKER):
                return int(line.removeprefix(MARKER)), output
            output += line
        raise RuntimeError(f"the guest stopped:\n{output}")

    def run(self, command: str) -> tuple[int, str]:
        """Returns the exit status of a one-line command, and all that it printed."""
        print(command, file=self.qemu.stdin, flush=True)
        return self.read_answer()

    def close(self) -> None:
        self.qemu.terminate()
        self.qemu.communicate()
