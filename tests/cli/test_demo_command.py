import re

from cli.commands import hcsnip, summary


def test_demo_prints_the_main_job_and_writes_the_report(tmp_path):
    printed = hcsnip(tmp_path, "demo")
    rows = re.findall(r"^ +\d+ +(\d+) +(\d+) +(?:[\d,]+|not reached)$", printed.out, re.MULTILINE)
    assert [sum(map(int, column)) for column in zip(*rows, strict=True)] == [198, 51]
    naive, corrected = (
        float(re.search(rf"{kind} p = ([\d.]+)", printed.out)[1]) for kind in ("naive", "corrected")
    )
    assert 0 < naive < corrected < 1
    assert summary(tmp_path / "hcsnip-demo")["n_samples"] == 198
    assert (tmp_path / "hcsnip-demo/report.html").is_file()
