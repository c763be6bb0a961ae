import html
import json
import os
import re
import shutil
import subprocess

import pytest
from cli.commands import MARKUP, summary

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--allow-file-access-from-files", "--dump-dom"),
)
# A report may run no script, so a page around it looks, at a phone's width and a desktop's.
INSPECTOR = """<body onload="inspect()">
<iframe src="fit.html" width="380"></iframe><iframe src="treat.html" width="380"></iframe>
<iframe src="fit.html" width="1280"></iframe><iframe src="treat.html" width="1280"></iframe>
<pre></pre><script>
function inspect() {
  document.querySelector("pre").textContent = JSON.stringify([0, 1, 2, 3].map(i => {
    const page = frames[i].document, root = page.documentElement;
    return {
      heading: page.querySelector("h1").innerText,
      pvalue: page.getElementById("pvalue").innerText,
      text: page.body.innerText,
      drawn: [...page.images].map(image => image.naturalWidth > 0 && image.alt != ""),
      links: [...page.links].map(link => page.querySelector(link.hash + " h2").innerText
        .endsWith(link.innerText)),
      scripts: page.scripts.length,
      fetched: frames[i].performance.getEntriesByType("resource").length,
      overflow: root.scrollWidth - root.clientWidth,
    };
  }));
}
</script>"""


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
def test_both_pages_render_alone(home, fitted, treated, tmp_path):
    for name in ("fit", "treat"):
        shutil.copy(home / name / "report.html", tmp_path / f"{name}.html")
    inspector = tmp_path / "inspector.html"
    inspector.write_text(INSPECTOR)
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [CHROMIUM, *FLAGS, *as_root, f"--user-data-dir={tmp_path}/user", inspector.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    pages = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom, re.DOTALL)[1]))

    for name, page in zip(("fit", "treat") * 2, pages, strict=True):
        saved = summary(home / name)
        assert page["heading"] == saved["finding"]
        assert page["pvalue"] == f"p = {saved['pvalue']:.3g}"
        assert page["drawn"] == [True] * len(list((home / name).glob("figures/*.svg")))
        assert len(page["links"]) > 4 and all(page["links"])
        assert (page["scripts"], page["fetched"], page["overflow"]) == (0, 0, 0)
        assert not re.search(r"\b(nan|inf|None)\b", page["text"])
    assert MARKUP in pages[0]["text"]
