"""The wheel in a real notebook, and as the install for a C++ project."""

import os
import subprocess

import nbclient
import nbformat
from conftest import HERE, PROGRAMS

import gprint

EXAMPLES = HERE.parents[1] / "examples"


def test_the_example_notebook(monkeypatch):
    monkeypatch.setenv("PATH", f"{PROGRAMS}:{os.environ['PATH']}")
    notebook = nbformat.read(EXAMPLES / "python/nan_hunt.ipynb", as_version=4)
    notebook.cells += map(nbformat.v4.new_code_cell, ["%reload_ext gprint", "launch(2);"])
    nbclient.execute(notebook, cwd=EXAMPLES / "python", timeout=120)
    cells = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    rows = [sum(output.get("text", "").count("\n") for output in cell) for cell in cells]
    assert rows[:2] + rows[3:-1] == [0] * 5
    assert rows[-1] == 2 * rows[2] >= 8
    assert cells[3][0].data["text/html"].count("<img") == 3
    assert cells[4][0].data["text/plain"].split()[-3:] == ["1", "2", "5"]


def test_cmake_finds_the_package(tmp_path):
    (tmp_path / "hello.cu").write_text(
        '#include <cstdio>\n__global__ void hello() { printf("%d\\n", threadIdx.x); }\n'
        "int main() { hello<<<1, 2>>>(); cudaDeviceSynchronize(); }\n"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(hello CXX)\nfind_package(gprint REQUIRED)\n"
        "add_executable(hello hello.cu)\ngprint_emulate(hello)\n"
    )
    for command in [["-B.", "-GNinja", f"-Dgprint_DIR={gprint.cmake_dir()}"], ["--build", "."]]:
        subprocess.run(["cmake", *command], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "hello", text=True) == "0\n1\n"
