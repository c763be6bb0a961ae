import re

from cli.commands import hcsnip, summary


def test_the_demo_prints_what_its_report_says(tmp_path):
    printed = hcsnip(tmp_path, "demo")
    rows = re.findall(r"^ +\d+ +(\d+) +(\d+) +\d+%$", printed.out, re.MULTILINE)
    assert [sum(map(int, column)) for column in zip(*rows, strict=True)] == [198, 51]
    numbers = summary(tmp_path / "hcsnip-demo")
    assert len(rows) == numbers["n_clusters"]
    assert set(re.findall(r"p = ([\d.]+)", printed.out + printed.err)) == {str(numbers["pvalue"])}
    assert (tmp_path / "hcsnip-demo/report.html").is_file()
