"""Logs as people really save them, and logs that are damaged."""

import bz2
import contextlib
import csv
import gzip
import io
import lzma
import re
import shutil
import tarfile
import zipfile

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from irtui.compilers.mlir.compiler import COMPILER
from irtui.errors import IrtuiError
from tests.reading.support import read, read_files
from tests.support import DATA, ROOT, Collected

LLVM = (DATA / "after-all.log").read_text()
MLIR = "".join(
    f"// -----// IR Dump {side} P{n} (p{n}) //----- //\n#map = m\nmodule {{\n  func.func @f() {{\n    a.b {n + is_after}\n  }}\n}}\n\n"
    for n in range(5)
    for is_after, side in enumerate(("Before", "After"))
)
TVM = "".join(
    f'After Running Pass: PassInfo(name="P{n}")\n@I.ir_module\nclass Module:\n    @T.prim_func\n    def f():\n        T.evaluate({n})\n'
    for n in range(5)
)
logs = pytest.mark.parametrize("log", [LLVM, MLIR, TVM], ids=["llvm", "mlir", "tvm"])


def each_line(template):
    return lambda log: "".join(
        template.format(n=n, line=line) + "\n" for n, line in enumerate(log.splitlines())
    )


SAVED = {
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "bom": lambda log: "\ufeff" + log,
    "colour": each_line("\x1b[1;31m{line}\x1b[0m"),
    "padded": each_line("{line:200} "),
    "web page": lambda log: log.replace(" ", "\xa0"),
    "one banner from a web page": lambda log: "IR\xa0Dump".join(log.rsplit("IR Dump", 1)),
    "github": each_line("2027-01-02T10:00:{n:02}.1234567Z {line}"),
    "glog": each_line("I0102 10:00:00.{n:06} {n:>5} dump.cc:42] {line}"),
    "ray": each_line("\x1b[36m(worker pid=4242)\x1b[0m {line}"),
    "stripped prefix": lambda log: re.sub(r"(?m) +$", "", each_line("[rank0]: {line}")(log)),
    "text around": lambda log: "$ make\n[1/2] Building a.o\n" + log + "make: done\n",
    "text between": lambda log: re.sub(
        r"(?m)^(?=.*(IR Dump|Running Pass))", "WARNING: slow disk\n", log
    ),
    "text inside": lambda log: re.sub(r"(?m)^(?= +(ret |a\.b|T\.eval))", "INFO step 3 done\n", log),
}


@logs
@pytest.mark.parametrize("how", SAVED)
def test_however_it_was_saved_the_rows_are_the_same(log, how):
    assert read(SAVED[how](log)).everything() == read(log).everything() != []


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_is_named_as_the_cause(encoding):
    with pytest.raises(IrtuiError, match="UTF-16"):
        read(("\ufeff" + LLVM).encode(encoding))


@pytest.mark.parametrize("log", [LLVM, MLIR], ids=["llvm", "mlir"])
@given(st.floats(0.1, 1))
def test_a_cut_off_log_gives_only_rows_of_the_whole_one(log, share):
    whole, cut = read(log).everything(), read(log[: int(share * len(log))])
    for row in cut.everything():
        assert row in whole or row[3][0] == "unknown"


@pytest.mark.parametrize("end", ["\n._crit_edge:", "; Exit blocks\n", "; Loop:\n"])
def test_a_log_cut_inside_a_loop_says_so(end):
    assert "cut off" in read(LLVM[: LLVM.rindex(end) + len(end)]).warnings[0]


def test_a_stray_comment_does_not_turn_a_function_into_a_module():
    log = LLVM.replace("***\n; Function Attrs", "***\n; stray\n; Function Attrs")
    for run in read(log).runs:
        if run.scope == "twice" and run.before:
            assert "define dso_local i32 @sum" not in run.before.text
    assert len(read(log).runs) == len(read(LLVM).runs)


def test_a_cut_off_log_says_so():
    assert "cut off" in read(LLVM[: LLVM.index("ret i32", 3000)]).warnings[0]


@pytest.mark.parametrize("log", [LLVM, MLIR], ids=["llvm", "mlir"])
@given(st.lists(st.integers(0, len(LLVM))))
def test_chunks_may_end_anywhere(log, cuts):
    sink, cuts = Collected(), sorted(cuts)
    reader = COMPILER.log_format.open(sink, "log", None)
    for start, end in zip([0, *cuts], [*cuts, None], strict=True):
        reader.feed(log[start:end])
    reader.close()
    assert sink.everything() == read(log).everything()


@st.composite
def damaged(draw, text):
    lines = text.encode().splitlines(keepends=True)
    for _ in range(draw(st.integers(1, 8))):
        i, j = (draw(st.integers(0, len(lines) - 1)) for _ in range(2))
        cut = draw(st.integers(0, len(lines[i])))
        lines[i] = draw(
            st.sampled_from(
                [
                    b"",
                    lines[j],
                    lines[i][:cut] + lines[j],
                    lines[i][:cut] + draw(st.binary(max_size=4)) + lines[i][cut + 1 :],
                ]
            )
        )
    return b"".join(lines)


@logs
@given(data=st.data())
def test_any_damage_gives_rows_or_a_clear_error(log, data):
    with contextlib.suppress(IrtuiError):
        sink = read(data.draw(damaged(log)))
        assert len(sink.outline()) == len(sink.runs)
        for run in sink.runs:
            if run.kind == "pass" and run.before and run.after and run.scope in ("sum", "twice"):
                other = (
                    "\ndefine internal i32 @twice"
                    if run.scope == "sum"
                    else "\ndefine dso_local i32 @sum"
                )
                assert (other in run.before.text) <= (
                    other in run.after.text or "ModuleID" in run.before.text
                )


@given(
    st.lists(
        st.tuples(
            *[st.sampled_from(["a", "b", "c", "pipeline-start", "pipeline-end"])] * 3,
            st.integers(0, 2),
        ),
        max_size=14,
    )
)
def test_any_order_of_xla_snapshots_gives_rows(tmp_path_factory, marks):
    files = {
        f"module_0001.m.{step:04}.{pipeline}.after_{after}.before_{before}.txt": f"HloModule m\nENTRY e {{\n  {value}\n}}\n"
        for step, (pipeline, after, before, value) in enumerate(marks)
    }
    sink = read_files(tmp_path_factory.mktemp("xla"), files)
    shown = {side.text for run in sink.runs for side in (run.before, run.after) if side}
    # A pipeline inside a pass that changes nothing does not split that pass's diff at its start.
    assert shown >= {text for name, text in files.items() if "after_pipeline-start" not in name}


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, zstandard.compress]
)
def test_compressed_logs_are_known_by_content(irtui, compress):
    (irtui.folder / "after-all.log").write_bytes(compress(LLVM.encode()))
    assert irtui.json("list", "after-all.log") == irtui.json("list", DATA / "after-all.log") != []


def test_a_log_on_stdin_or_in_an_archive(irtui):
    expected = irtui("list", DATA / "after-all.log").stdout.splitlines()[1:]
    assert irtui("-", input=LLVM).stdout.splitlines()[1:] == expected
    (irtui.folder / "in").mkdir()
    shutil.copy(DATA / "after-all.log", irtui.folder / "in")
    for kind in ("zip", "gztar"):
        assert (
            irtui(
                shutil.make_archive(irtui.folder / "a", kind, irtui.folder / "in")
            ).stdout.splitlines()[1:]
            == expected
        )
    assert not list(irtui.folder.glob("*.irtui"))


def test_an_archive_writes_nothing_outside_its_folder(irtui):
    (irtui.folder / "tmp").mkdir()
    with tarfile.open(irtui.folder / "a.tar", "w") as tar:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(irtui.folder)
        tar.addfile(link)
        for name in ("../../../escaped", f"{irtui.folder}/escaped", "link/escaped"):
            entry = tarfile.TarInfo(name)
            entry.size = len(LLVM)
            tar.addfile(entry, io.BytesIO(LLVM.encode()))
    assert irtui("list", "a.tar", env={"TMPDIR": str(irtui.folder / "tmp")}).returncode == 0
    assert sorted(path.name for path in irtui.folder.rglob("*")) == ["a.tar", "tmp"]


def test_an_archive_past_the_limit_or_damaged_is_refused(irtui):
    entry = tarfile.TarInfo("huge")
    entry.size = 9 * 2**30
    (irtui.folder / "a.tar").write_bytes(entry.tobuf() + bytes(10_000))
    irtui.refuses("list", "a.tar", because="over 8 GiB")
    with zipfile.ZipFile(irtui.folder / "a.zip", "w") as archive:
        archive.writestr("log", LLVM)
    (irtui.folder / "a.zip").write_bytes((irtui.folder / "a.zip").read_bytes()[:5000])
    irtui.refuses("list", "a.zip", because="cannot read a.zip")


FIELD = ROOT.parent / "shared" / "field"
ENTRIES = (
    list(
        csv.DictReader(
            (FIELD / "INDEX.tsv").read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE
        )
    )
    if FIELD.exists()
    else []
)


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["set"])
def test_public_dumps_open_with_a_row_for_each_dump(entry):
    path = FIELD / entry["set"] / entry["entry"]
    sink = read_files(path) if path.is_dir() else read(path.read_bytes())
    sides = {side.text for run in sink.runs for side in (run.before, run.after) if side}
    if entry["set"].startswith("xla"):
        counted = [
            f for f in path.iterdir() if re.search(r"\.\d{4}\..*after_|^\d+-.*-post-.*txt", f.name)
        ]
        assert len(counted) >= int(entry["dumps"]) - 1 and sink.runs
        assert [
            file.name for file in counted if file.read_text(errors="replace") not in sides
        ] == []
    else:
        per_pass = 2 if "before-after" in entry["set"] else 1
        assert sum(run.kind == "pass" for run in sink.runs) * per_pass == int(entry["dumps"])
