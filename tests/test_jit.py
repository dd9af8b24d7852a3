import subprocess
import sys

KERNEL = "from bnc_hw.jit import kernel\n{}\n@kernel()\ndef {}(x):\n    return {}\n"
CALL = "from outer import outer; print(outer(1), sum(outer.stats.cache_hits.values()))"


def test_an_edit_renews_the_cache_of_callers_in_other_files(tmp_path):
    def result_and_cache_hits():
        return subprocess.check_output([sys.executable, "-B", "-c", CALL], cwd=tmp_path, text=True).split()

    (tmp_path / "inner.py").write_text(KERNEL.format("", "inner", "x + 1"))
    (tmp_path / "middle.py").write_text(KERNEL.format("from inner import inner", "middle", "inner(x)"))
    (tmp_path / "sizes.py").write_text("SCALE = 10")
    imports = "from middle import middle\nfrom sizes import SCALE"
    (tmp_path / "outer.py").write_text(KERNEL.format(imports, "outer", "SCALE * middle(x)"))
    assert result_and_cache_hits() == ["20", "0"]
    assert result_and_cache_hits() == ["20", "1"]
    (tmp_path / "inner.py").write_text(KERNEL.format("", "inner", "x + 2"))
    assert result_and_cache_hits() == ["30", "0"]
    (tmp_path / "sizes.py").write_text("SCALE = 100")
    assert result_and_cache_hits() == ["300", "0"]
