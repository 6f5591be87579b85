"""The compiler, which serves both the wheel's build and the first use of a kernel that has no library.

numba lowers each function to LLVM bitcode once (`lowering`, by way of `pipeline`, `datatypes` and `intrinsics`).
A kernel gets a wrapper for Python (`wrapper`), is linked with all that it calls, and becomes object code (`objects`).
That is either linked into the library for one of the `targets` (`wheel`, `linking`) or loaded into the running process
(`jit`). Bitcode and object code are kept in a `cache`, under their `fingerprints`.
"""

NUMBA_SERIES = "0.68"  # the compiler uses numba's private interfaces, so it takes no other
INSTALL_NUMBA = f'pip install "numba=={NUMBA_SERIES}.*"'
