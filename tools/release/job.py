"""The installed wheel behind three of the command's lines, so that `try` treats all parts alike."""

import os
import shutil
import sys
import traceback


def main() -> int:
    import sealwright

    if os.confstr("CS_GNU_LIBC_VERSION") != "glibc 2.17":
        raise RuntimeError("this is not running on the old glibc")
    match sys.argv[1:]:
        case ["keygen", "-o", key]:
            sealwright.Keyring.generate().save(key)
        case ["encrypt", "-k", key, "-o", target, source]:
            keyring = sealwright.Keyring.load(key)
            with open(source, "rb") as plain, sealwright.open(target, "wb", keyring) as sealed:
                shutil.copyfileobj(plain, sealed)
        case ["decrypt", "-k", key, "-o", target, source]:
            try:
                with sealwright.open(source, "rb", sealwright.Keyring.load(key)) as file:
                    data = file.read()
            except sealwright.RejectedError:
                return 1
            with open(target, "wb") as output:
                output.write(data)
        case _:
            raise ValueError(sys.argv)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception:
        # Python's own code for an exception is 1, which would pass for a rejection.
        traceback.print_exc()
        sys.exit(70)
