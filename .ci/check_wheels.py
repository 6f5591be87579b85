"""Check that a folder has a wheel for every platform, with the right tags, files, dependencies and library.

python .ci/check_wheels.py FOLDER

Each library is parsed by LIEF, which has no part in making it. For macOS, where nothing can be run from Linux, that
includes what its loader checks: the processor, the oldest system, where each symbol comes from, and the signature.
"""

import hashlib
import json
import re
import struct
import sys
import tarfile
import tempfile
from email import message_from_bytes
from pathlib import Path
from zipfile import ZipFile

import lief
from packaging.requirements import Requirement

# The library's name, and the values of sys_platform and platform_machine.
PLATFORMS = {
    "manylinux_2_17_x86_64": ("compiled.so", "linux", "x86_64"),
    "manylinux_2_17_aarch64": ("compiled.so", "linux", "aarch64"),
    "win_amd64": ("compiled.dll", "win32", "AMD64"),
    "macosx_12_0_arm64": ("compiled.dylib", "darwin", "arm64"),
    "macosx_11_0_x86_64": ("compiled.dylib", "darwin", "x86_64"),
}
# These are in Python's stable interface since 3.11 or before. Look a function up there before you add it.
PYTHON_FUNCTIONS = {
    *("Py_DecRef", "Py_IncRef", "PyBool_FromLong", "PyBytes_FromStringAndSize", "PyErr_Occurred"),
    *("PyComplex_FromDoubles", "PyComplex_ImagAsDouble", "PyComplex_RealAsDouble"),
    *("PyEval_RestoreThread", "PyEval_SaveThread", "PyFloat_AsDouble", "PyFloat_FromDouble"),
    *("PyLong_AsLongLong", "PyLong_AsVoidPtr", "PyLong_FromLongLong", "PyLong_FromUnsignedLongLong"),
    *("PyObject_CallObject", "PyObject_IsTrue", "PyObject_RichCompareBool", "PyType_IsSubtype"),
    *("PyTuple_GetItem", "PyTuple_New", "PyTuple_SetItem"),
}
# Every C library has these.
C_FUNCTION = re.compile(
    r"mem(cmp|cpy|move|set)|(a?(sin|cos|tan)h?|atan2|sincos|exp2?|log(2|10|1p)?|pow|hypot|fmod)f?"
)


def check_wheel(file, tag, sources):
    name, system, machine = PLATFORMS[tag]
    with ZipFile(file) as wheel:
        files = {path: wheel.read(path) for path in wheel.namelist()}
    info = {path.partition("/")[2]: content for path, content in files.items() if ".dist-info/" in path}
    assert message_from_bytes(info["WHEEL"]).get_all("Tag") == [f"py3-none-{tag}"]
    assert message_from_bytes(info["WHEEL"])["Root-Is-Purelib"] == "false"

    environment = {"sys_platform": system, "platform_machine": machine, "extra": ""}
    requirements = [*map(Requirement, message_from_bytes(info["METADATA"]).get_all("Requires-Dist"))]
    needed = {each.name for each in requirements if not each.marker or each.marker.evaluate(environment)}
    assert ("numba" in needed) == (tag == "macosx_12_0_arm64")
    assert len(needed & {"triangle", "pythoncdt"}) == 1

    library = files.pop(f"navmesh/kernels/{name}")
    digests = json.loads(files.pop("navmesh/kernels/compiled.json"))
    assert {path: content for path, content in files.items() if ".dist-info/" not in path} == sources
    for path, digest in digests.items():
        content = library if path == name else sources[f"navmesh/{path}"]
        assert hashlib.sha256(content).hexdigest()[:16] == digest, path

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(library)
        binary = lief.parse(Path(folder, name))
    check = {"linux": check_elf, "win32": check_pe, "darwin": check_mach_o}[system]
    exported, imported = check(binary, library, tag)
    assert exported == kernels_in(sources), exported ^ kernels_in(sources)
    unknown = {each for each in imported - PYTHON_FUNCTIONS if not C_FUNCTION.fullmatch(each)}
    assert not unknown, unknown
    print(f"{file.name}: {len(exported)} kernels in {len(library) / 1e6:.1f} MB")


def kernels_in(sources):
    return {
        f"{path.removesuffix('.py').replace('/', '.')}.{name.decode()}"
        for path, content in sources.items()
        for name in re.findall(rb"^@kernel\ndef (\w+)", content, re.MULTILINE)
    }


def check_elf(binary, content, tag):
    """Check that it asks for no library, and so for no version of glibc. Return its exports and imports."""
    assert binary.header.machine_type == (lief.ELF.ARCH.X86_64 if "x86_64" in tag else lief.ELF.ARCH.AARCH64)
    assert binary.header.file_type == lief.ELF.Header.FILE_TYPE.DYN and binary.has_nx
    assert not binary.libraries and not binary.has(lief.ELF.DynamicEntry.TAG.TEXTREL)
    return {each.name for each in binary.exported_functions}, {each.name for each in binary.imported_symbols}


def check_pe(binary, content, tag):
    assert binary.header.machine == lief.PE.Header.MACHINE_TYPES.AMD64
    assert binary.header.has_characteristic(lief.PE.Header.CHARACTERISTICS.DLL)
    imports = {each.name: {entry.name for entry in each.entries} for each in binary.imports}
    assert imports.pop("ntdll.dll", {"__chkstk"}) == {"__chkstk"}
    assert imports.keys() == {"python3.dll", "ucrtbase.dll"} and imports["python3.dll"] <= PYTHON_FUNCTIONS
    return {each.name for each in binary.get_export().entries}, set.union(*imports.values())


def check_mach_o(binary, content, tag):
    kinds = lief.MachO.Header
    assert binary.header.cpu_type == (kinds.CPU_TYPE.X86_64 if "x86_64" in tag else kinds.CPU_TYPE.ARM64)
    assert binary.header.file_type == kinds.FILE_TYPE.DYLIB
    assert binary.build_version.platform == lief.MachO.BuildVersion.PLATFORMS.MACOS
    assert tag.startswith("macosx_{}_{}_".format(*binary.build_version.minos))
    is_laid_out_well, fault = lief.MachO.check_layout(binary)
    assert is_laid_out_well, fault
    libraries = [
        each.name for each in binary.libraries if each.command == lief.MachO.LoadCommand.TYPE.LOAD_DYLIB
    ]
    assert libraries == ["/usr/lib/libSystem.B.dylib"]
    if "arm64" in tag:
        check_signature(content, binary.code_signature)

    # Python's functions are looked up in the whole process (-2). The linker has found all others in libSystem (1).
    origins = {each.symbol.name[1:]: each.library_ordinal for each in binary.bindings}
    assert all(origin == (-2 if name in PYTHON_FUNCTIONS else 1) for name, origin in origins.items()), origins
    exported = {each.name[1:] for each in binary.exported_symbols if each.name.startswith("_navmesh.")}
    return exported, origins.keys() & PYTHON_FUNCTIONS


def check_signature(content, command):
    """Check that the signature is an ad hoc one, which lists the right digest for each page before it."""
    signature = content[command.data_offset :]
    magic, _, _, slot, start = struct.unpack_from(">5I", signature)
    assert (magic, slot, len(signature)) == (0xFADE0CC0, 0, command.data_size)
    magic, _, _, flags, first, _, _, pages, limit, size, kind, _, page_bits = struct.unpack_from(
        ">9I4B", signature, start
    )
    is_ad_hoc, is_sha256 = flags & 2, (size, kind) == (32, 2)
    assert magic == 0xFADE0C02 and is_ad_hoc and is_sha256 and limit == command.data_offset
    signed, page = content[:limit], 1 << page_bits
    digests = [hashlib.sha256(signed[at : at + page]).digest() for at in range(0, limit, page)]
    assert len(digests) == pages and signature[start + first :].startswith(b"".join(digests))


def main(folder):
    lief.logging.disable()  # it remarks on the empty tables of a stripped library
    (sdist,) = folder.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        files = {each.name.partition("/")[2]: archive.extractfile(each).read() for each in archive}
    sources = {path: content for path, content in files.items() if path.startswith("navmesh/")}
    wheels = {file.stem.partition("-py3-none-")[2]: file for file in folder.glob("*.whl")}
    assert wheels.keys() == PLATFORMS.keys(), wheels
    for tag, file in wheels.items():
        check_wheel(file, tag, sources)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
