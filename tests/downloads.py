"""Builds what course systems export."""

import io
import stat
import zipfile

from helpers import write


class Link(str):
    """Stands for a symbolic link to this path."""


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFLNK if isinstance(content, Link) else 0) << 16
            archive.writestr(member, content, method)
    return data.getvalue()


def as_zip(folder, files):
    return write(folder / "download.zip", zipped(files))


def as_folder(folder, files):
    for name, content in files.items():
        path = folder / "download" / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content)
        elif not name.endswith("/"):
            write(path, content)
    return folder / "download"


def gradescope_entry(number, day, *people):
    lines = [f"submission_{number}:", "  :submitters:"]
    for name, sid in people:
        lines += [f"  - :name: {name}", f"    :sid: {sid}", f"    :email: {name.split()[-1]}@example.com"]
    lines += [f"  :created_at: 2026-03-{day:02} 09:30:00.000000000 Z", "  :score: 0.0"]
    return "\n".join([*lines, "  :results: !ruby/hash:Parameters {}", "  :history: []", ""])
