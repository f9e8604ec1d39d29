"""Reading GPU code out of a library, and stand-ins for what needs a GPU."""

import struct

from elftools.elf.elffile import ELFFile
from support import run

FATBIN_MAGIC = struct.pack("<I", 0xBA55ED50)
KINDS = {1: "compute", 2: "sm"}
LETTERS = {0x100000: "a", 0x200000: "f"}

KERNEL = """
    __global__ void kernel(int* out) { *out = 1; }
    extern "C" int answer() { return 42; }
    extern "C" void launch(int* out) { kernel<<<1, 1>>>(out); }
"""
DRIVER = """
    #include <string.h>
    static const int gpus[] = {GPUS};
    int cuInit(unsigned flags) { return 0; }
    int cuDriverGetVersion(int* out) { *out = VERSION; return 0; }
    int cuDeviceGetCount(int* out) { *out = sizeof gpus / sizeof *gpus; return 0; }
    int cuDeviceGet(int* out, int index) { *out = index; return 0; }
    int cuDeviceGetName(char* out, int size, int device) { strcpy(out, "Test GPU"); return 0; }
    int cuDeviceGetAttribute(int* out, int which, int device) {
      *out = which == 75 ? gpus[device] / 10 : gpus[device] % 10;
      return 0;
    }
"""


def gpu_code(library):
    """The kinds of code in a library's fat binaries, such as sm_90a and compute_90."""
    with library.open("rb") as file:
        section = ELFFile(file).get_section_by_name(".nv_fatbin")
        data = section.data() if section else b""
    found, start = set(), data.find(FATBIN_MAGIC)
    while start >= 0:
        header_size, size = struct.unpack_from("<HQ", data, start + 6)
        offset, end = start + header_size, start + header_size + size
        while offset < end:
            kind, entry_size, payload, number, flags = struct.unpack_from(
                "<H2xIQ12xI8xQ", data, offset
            )
            letter = "".join(letter for bit, letter in LETTERS.items() if flags & bit)
            found.add(f"{KINDS[kind]}_{number}{letter}")
            offset += entry_size + payload
        start = data.find(FATBIN_MAGIC, end)
    return found


def stand_in_driver(folder, version, *gpus):
    """A folder for LD_LIBRARY_PATH, with a libcuda that reports this version and these GPUs."""
    folder.mkdir()
    (folder / "driver.c").write_text(DRIVER)
    macros = (f"-DVERSION={version}", f"-DGPUS={','.join(map(str, gpus))}")
    run("cc", "-shared", "-fPIC", *macros, "driver.c", "-o", "libcuda.so.1", cwd=folder).ok()
    return folder
