"""The system's Zydis may be built to use any register, and runs inside the program."""
import re
import struct
from pathlib import Path

from support import RLPROF, ROOT, RlprofTest

CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
WRAPPED = ["ZydisDecoderInit", "ZydisDecoderDecodeInstruction", "ZydisDecoderDecodeOperands",
           "ZydisEncoderEncodeInstruction", "ZydisRegisterGetLargestEnclosing"]
# The translator never calls this large function, so the wrappers take its place.
SPARE = "ZydisEncoderDecodedInstructionToEncoderRequest"
WRAPPER_BYTES = 16
CLOBBER = "vzeroall; fninit; pushq $0x7f80; ldmxcsr (%rsp); add $8, %rsp"
CLOBBER_AVX512 = r"""
    .irp n, 16, 31; vpxord %zmm\n, %zmm\n, %zmm\n; .endr
    .irp n, 1, 2, 7; kxnorw %k\n, %k\n, %k\n; .endr"""


class Zydis(RlprofTest):
    def assemble(self, text):
        self.assertEqual(self.execute("as", "-o", "code.o", input=text + "\n").stderr, "")
        self.execute("objcopy", "-O", "binary", "-j", ".text", "code.o", "code.bin", check=True)
        return (self.dir / "code.bin").read_bytes()

    def functions_of(self, library):
        """The address and size of each function, which lie side by side in its symbol table entry."""
        rows = re.findall(r"(\w+) (\w+) T (\w+)", self.execute("nm", "-DS", library).stdout)
        return {name: (int(address, 16), int(size, 16)) for address, size, name in rows}

    def file_offset(self, library, name):
        listing = self.execute("objdump", "-F", f"--disassemble={name}", library).stdout
        return int(re.search(r"File Offset: (\w+)", listing)[1], 16)

    def write_clobbering_copy(self, library):
        """Copies the library here, with entry points that change all extended state before they go on."""
        functions = self.functions_of(library)
        spare, room = functions[SPARE]
        image = bytearray(library.read_bytes())
        source = "spare:\n"
        for index, name in enumerate(WRAPPED):
            address, size = functions[name]
            source += f".balign {WRAPPER_BYTES}; call clobber; jmp spare + ({address - spare})\n"
            entry = image.index(struct.pack("<QQ", address, size))
            struct.pack_into("<Q", image, entry, spare + index * WRAPPER_BYTES)
        code = self.assemble(f"{source}clobber: {CLOBBER}{CLOBBER_AVX512 if 'avx512f' in CPU_FLAGS else ''}; ret")
        self.assertLessEqual(len(code), room)
        offset = self.file_offset(library, SPARE)
        image[offset:offset + len(code)] = code
        (self.dir / library.name).write_bytes(image)

    def zydis_in_use(self):
        found = re.search(r"libZydis\S* => (\S+)", self.execute("ldd", RLPROF).stdout)
        return found and Path(found[1])

    def test_a_library_that_changes_every_register_leaves_the_programs_alone(self):
        if "avx2" not in CPU_FLAGS or not self.zydis_in_use():
            self.skipTest("needs the translator and avx2")
        program = self.build(ROOT / "tests/programs/extended_state.c", "-march=native")
        self.write_clobbering_copy(self.zydis_in_use())
        self.env["LD_LIBRARY_PATH"] = str(self.dir)
        self.assertEqual(self.zydis_in_use().parent, self.dir)
        done, result = self.profile("--backend", "instrument", program)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertFalse(result["incomplete"])
