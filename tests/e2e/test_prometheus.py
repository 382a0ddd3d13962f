"""The metrics, as Debian's node_exporter serves them from a textfile folder."""

import http.client
import re
import shutil
import subprocess

from harness import APPS, ROOT

GROWTH = APPS / "growth-null"
# Port 0 lets the system choose, and the exporter logs its choice.
EXPORTER = (
    "prometheus-node-exporter",
    "--web.listen-address=127.0.0.1:0",
    "--web.disable-exporter-metrics",
    "--collector.disable-defaults",
    "--collector.textfile",
)


def scrape(user):
    """Each series as (name, labels, value). The exporter logs an error for one that it drops."""
    command = (*EXPORTER, f"--collector.textfile.directory={user.folder}")
    with subprocess.Popen(command, env=user.env, stderr=subprocess.PIPE, text=True) as exporter:
        try:
            listening = next(line for line in exporter.stderr if "Listening on" in line)
            port = int(re.search(r"127\.0\.0\.1:(\d+)", listening)[1])
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
            connection.request("GET", "/metrics")
            text = connection.getresponse().read().decode()
            connection.close()
        finally:
            exporter.terminate()
        assert "level=error" not in exporter.stderr.read()
    assert "node_textfile_scrape_error 0" in text
    return [
        (name, dict(re.findall(r'(\w+)="((?:\\.|[^"\\])*)"', labels)), float(value))
        for name, labels, value in re.findall(r"^gpushim_(\w+)\{(.*)\} (\S+)$", text, re.M)
    ]


def values(series, wanted, **labels):
    return sorted(
        value for name, own, value in series if name == wanted and labels.items() <= own.items()
    )


def test_series_of_several_programs_and_processes_do_not_collide(user):
    strange = user.folder / 'a"b\\c} 1\né'
    shutil.copy(GROWTH, strange)
    user.run(strange, "load=5", GPUSHIM_TRACE="strange", LD_LIBRARY_PATH=APPS.parent / "drivers")
    for name, phase in (("one", "load=1"), ("two", "load=2"), ("three", "leak=30")):
        user.run(GROWTH, phase, GPUSHIM_TRACE=name)
    # The same program, pid and start, as from a second container.
    shutil.copy(user.folder / "one", user.folder / "twin")
    user.shimreport("--prometheus=a.prom", "one")
    user.shimreport("--prometheus=b.prom", "twin")
    user.shimreport("watch", "--prometheus=c.prom", "two", "three", "strange")

    series = scrape(user)
    for metric in ("held_objects", "site_objects"):
        assert values(series, metric, program="growth-null") == [1, 1, 2, 30]
    assert values(series, "growing_sites") == [0, 0, 0, 0, 1]
    assert values(series, "site_bytes", program=r"a\"b\\c} 1\\x0aé") == [5120]
    pid = str(user.report("three")["processes"][0]["pid"])
    assert values(series, "site_bytes", pid=pid) == [30720]


def test_launches_and_failures_of_two_processes(user):
    for name in ("a", "b"):
        shutil.copy(ROOT / "tests/samples/format-1.trace", user.folder / name)
        user.shimreport(f"--prometheus={name}.prom", name)
    series = scrape(user)
    assert values(series, "launches_total", kernel="k", outcome="repaired") == [3, 3]
    assert values(series, "failures_total", call="clCreateKernel") == [1, 1]
