// Draws the report. Text from a trace only ever becomes text nodes, never markup.
"use strict";

const report = JSON.parse(document.getElementById("report").textContent);
const ROWS_SHOWN = 200;
const SITES_DRAWN = 12;
const SERIES_COLOURS = ["#2f7de1", "#e07b1f", "#2a9d6f", "#c2469c", "#8a6fd6", "#8a8f29"];

function build(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function") node.addEventListener(name, value);
        else node.setAttribute(name, value);
    }
    node.append(...children.flat(2).filter((child) => child !== null && child !== undefined));
    return node;
}

const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
    build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const section = (title, ...children) => html("section", {}, html("h2", {}, title), ...children);
const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const count = (number) => Math.round(number).toLocaleString("en");

function bytes(size) {
    const unit = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
    return `${+(size / 1024 ** unit).toFixed(1)} ${["B", "KiB", "MiB", "GiB", "TiB"][unit]}`;
}

function duration(seconds) {
    if (seconds >= 7200) return `${+(seconds / 3600).toFixed(1)} h`;
    if (seconds >= 120) return `${+(seconds / 60).toFixed(1)} min`;
    return seconds >= 1 || seconds === 0 ? `${+seconds.toFixed(1)} s` : `${+(seconds * 1000).toPrecision(3)} ms`;
}

function frameName(frame) {
    const position = frame.file && frame.line ? `${baseName(frame.file)}:${frame.line}`
        : frame.module ? `${baseName(frame.module)}+${frame.address}` : "generated code";
    return frame.function ? `${frame.function} (${position})` : position;
}

// Buttons that choose what `draw` shows. The first is chosen at the start.
function chooser(choices, draw) {
    const drawing = html("div", {});
    const buttons = Object.entries(choices).map(([label, choice]) => {
        const choose = () => {
            buttons.forEach((other) => other.setAttribute("aria-pressed", other === button));
            drawing.replaceChildren(draw(choice));
        };
        const button = html("button", { click: choose }, label);
        return button;
    });
    buttons[0].click();
    return [...buttons, drawing];
}

function opening() {
    const [first] = report.processes;
    const title = report.processes.length > 1 ? `${report.processes.length} processes` : first.command;
    const devices = report.devices.map((device) => device.name + (device.cpu ? " (a CPU)" : ""));
    const tiles = {
        "kernel launches": count(sum(report.kernels, (kernel) => kernel.launches)),
        repaired: count(sum(report.kernels, (kernel) => kernel.repaired)),
        "failed calls": count(sum(report.errors, (error) => error.count)),
        "still held": bytes(sum(report.leaks, (leak) => (leak.freed_late ? 0 : leak.bytes))),
        "copied in and out": bytes(report.usage.bytes_to_device + report.usage.bytes_to_host),
        building: duration(report.usage.build_seconds),
        waiting: duration(report.usage.wait_seconds),
    };
    const lone = report.processes.length > 1 ? [] : [`pid ${first.pid} on ${first.host}`, first.ending];
    document.title = `gpushim: ${title}`;
    return [
        html("h1", {}, title),
        html("p", { class: "faint" }, [...devices, ...lone].join(" \u00b7 ")),
        ...report.warnings.map((warning) => html("p", { class: "finding waste" }, warning)),
        html("section", { class: "tiles" }, Object.entries(tiles).map(([label, value]) =>
            html("div", {}, html("b", {}, value), html("span", { class: "faint" }, label)))),
    ];
}

function findings() {
    const cite = ({ text, place }) => html("li", {}, text, place && [", at ", html("code", {}, place)]);
    const some = (list) => [...list.slice(0, 6).map(cite), list.length > 6 ? html("li", {}, `and ${count(list.length - 6)} more`) : null];
    const show = (finding) => html("div", { class: `finding ${finding.severity}` },
        html("h3", {}, html("span", { class: "severity" }, finding.severity), finding.title),
        html("ul", {}, [false, true].map((kind) => some(finding.evidence.filter((one) => one.consequence === kind)))),
        finding.advice && html("p", { class: "faint" }, finding.advice));
    return section("Findings", report.findings.length ? report.findings.slice(0, ROWS_SHOWN).map(show) : `${report.verdict}.`);
}

// Samples stop with the last work, so each line ends at what its process holds now.
function samplesOf(process) {
    const last = process.timeline[process.timeline.length - 1] ?? { resident_bytes: 0 };
    return [...process.timeline, { ...last, seconds: process.seconds, objects: process.objects, bytes: process.bytes }];
}

function chart({ field, format, base }) {
    const [width, height, left, bottom] = [1000, 180, 70, 22];
    const lines = report.processes.map(samplesOf);
    const end = Math.max(0.001, ...lines.flat().map((sample) => sample.seconds));
    const most = Math.max(4, ...lines.flat().map((sample) => sample[field]));
    const magnitude = base ** Math.max(0, Math.floor(Math.log(most / 4) / Math.log(base)) - (base === 2 ? 2 : 0));
    const step = Math.ceil(most / 4 / magnitude) * magnitude;
    const x = (seconds) => left + (seconds / end) * (width - left - 30);
    const y = (value) => 8 + (1 - value / (4 * step)) * (height - bottom - 8);
    const ticks = [0, 1, 2, 3, 4].flatMap((tick) => [
        svg("line", { x1: left, x2: x(end), y1: y(tick * step), y2: y(tick * step) }),
        svg("text", { x: left - 8, y: y(tick * step) + 4, "text-anchor": "end" }, format(tick * step)),
        svg("text", { x: x((end * tick) / 4), y: height - 4, "text-anchor": "middle" }, duration((end * tick) / 4)),
    ]);
    return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Memory over time" }, ticks,
        lines.map((samples, index) => svg("polyline", {
            points: samples.map((sample) => `${x(sample.seconds)},${y(sample[field])}`).join(" "),
            stroke: SERIES_COLOURS[index % SERIES_COLOURS.length],
        }, svg("title", {}, `${report.processes[index].program} (pid ${report.processes[index].pid})`))));
}

// A run that is too short for the clock is drawn against its calls.
function historyChart(history) {
    const [width, height, left, right, top, bottom] = [330, 120, 44, 6, 8, 20];
    const clock = history.end.seconds >= 0.2 ? "seconds" : "calls";
    const most = Math.max(1, ...history.spans.map((span) => span.high ?? span.held));
    const x = (at) => left + (at / Math.max(history.end[clock], 1e-3)) * (width - left - right);
    const y = (value) => top + (1 - value / most) * (height - top - bottom);
    const point = (moment, value) => `${x(moment[clock])},${y(value)}`;
    const line = history.spans.flatMap((span, index) => [
        point(span.first, history.spans[index - 1]?.held ?? 0),
        ...(span.held < span.high && index === history.spans.length - 1 ? [point(span.last, span.high)] : []),
        point(span.last, span.held),
    ]);
    const band = (from, to, low, high, name) => svg("rect", {
        class: name, x: x(from), width: Math.max(1, x(to) - x(from)), y: y(high), height: y(low) - y(high),
    });
    const label = (at, level, anchor, text) => svg("text", { x: at, y: level, "text-anchor": anchor }, text);
    const end = clock === "seconds" ? duration(history.end.seconds) : `${count(history.end.calls)} calls`;
    return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Held over time by ${history.place}` },
        history.window && clock === "seconds" ? band(history.window.since, history.window.until, 0, most, "window") : null,
        [0, most].map((level) => [svg("line", { x1: left, x2: width - right, y1: y(level), y2: y(level) }),
            label(left - 6, y(level) + 4, "end", level.toLocaleString("en", { notation: "compact" }))]),
        label(left, height - 4, "start", "0"), label(width - right, height - 4, "end", end),
        history.spans.filter((span) => span.high).map((span) => band(span.first[clock], span.last[clock], span.low, span.high, "range")),
        svg("path", { d: `M${line.join(" ")} ${point(history.end, history.spans.at(-1).held)}` }));
}

function growthBySite() {
    if (!report.histories.length) return null;
    const rate = ({ per_second: each, bytes_each: size }) => (each === null ? "" : ` by ${
        each < 2 ? `${count(each * 3600)} an hour` : `${count(each)} a second`}${size ? `, or ${bytes(each * size)} a second` : ""}`);
    const card = (history) => html("figure", { class: history.growing ? "fault" : "note" },
        html("figcaption", {}, html("code", {}, history.place), " ",
            html("span", { class: "faint" }, history.call, report.processes.length > 1 ? `, pid ${history.pid}` : ""),
            html("b", {}, history.growing ? `Growing${rate(history)}` : "Not growing")),
        historyChart(history));
    const cards = (histories) => html("div", { class: "histories" }, histories.map(card));
    const rest = report.histories.slice(SITES_DRAWN);
    return section("Growth by site", cards(report.histories.slice(0, SITES_DRAWN)),
        rest.length ? html("details", {}, html("summary", {}, `${rest.length} more`), cards(rest)) : null);
}

// Library frames are left out where a stack has any of the user's own.
function treeOf(field) {
    const root = { name: "all", value: 0, children: new Map() };
    for (const leak of report.leaks.filter((one) => one[field] > 0)) {
        const own = leak.stack.filter((frame) => frame.own);
        const path = (own.length ? own : leak.stack).map((frame) => [frameName(frame), frame.own]).reverse();
        let node = root;
        node.value += leak[field];
        for (const [name, isOwn] of [...path, [leak.call, false]]) {
            if (!node.children.has(name)) node.children.set(name, { name, isOwn, value: 0, children: new Map() });
            node = node.children.get(name);
            node.value += leak[field];
        }
    }
    return root;
}

function flameGraph({ field, format }) {
    const root = treeOf(field);
    const graph = html("div", { class: "flame" });
    const zoomTo = (top) => {
        const draw = (node, parent) => html("div", { class: "node", style: `width:${(100 * node.value) / parent.value}%` },
            html("div", {
                class: node.isOwn ? "frame own" : "frame",
                title: `${node.name}: ${format(node.value)}`,
                click: () => zoomTo(node === top ? root : node),
            }, `${node.name} \u00b7 ${format(node.value)}`),
            html("div", { class: "children" }, [...node.children.values()]
                .filter((child) => child.value > top.value / 500)
                .sort((a, b) => b.value - a.value).map((child) => draw(child, node))));
        graph.replaceChildren(root.value ? draw(top, top) : "None are held.");
    };
    zoomTo(root);
    return graph;
}

function where(entry) {
    const lines = [...entry.stack.map(frameName), ...(entry.log ? ["", entry.log] : [])];
    return html("details", {}, html("summary", {}, html("code", {}, entry.place)), html("pre", {}, lines.join("\n")));
}

// A column is [heading, field, format]. Those of numbers sort from the largest.
function table(title, rows, columns) {
    if (!rows.length) return null;
    const isNumber = (field) => rows.some((row) => typeof row[field] === "number");
    const classes = columns.map(([, field]) => (isNumber(field) ? "number" : ""));
    const body = html("tbody", {});
    const fill = (sorted) => body.replaceChildren(...sorted.slice(0, ROWS_SHOWN).map((row) => html("tr", {},
        columns.map(([, field, format = String], index) =>
            html("td", { class: classes[index] }, row[field] === null ? "" : format(row[field], row))))));
    const headings = columns.map(([label, field], index) => {
        const sort = () => {
            const before = heading.getAttribute("aria-sort");
            const descends = before ? before === "ascending" : isNumber(field);
            const compare = (a, b) => (isNumber(field) ? a - b : String(a).localeCompare(b, "en", { numeric: true }));
            headings.forEach((other) => other.removeAttribute("aria-sort"));
            heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
            fill([...rows].sort((a, b) => compare(a[field], b[field]) * (descends ? -1 : 1)));
        };
        const heading = html("th", { class: classes[index] }, html("button", { click: sort }, label));
        return heading;
    });
    fill(rows);
    return section(rows.length > ROWS_SHOWN ? `${title} (${ROWS_SHOWN} of ${count(rows.length)})` : title,
        html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body)));
}

function tables() {
    const sizes = (list) => list.join("x");
    const place = ["where", "place", (_, row) => where(row)];
    const held = [["kind", "kind"], ["count", "count", count], ["bytes", "bytes", bytes], ["growth", "growth", (growth, row) => (row.freed_late ? "growing, freed late" : growth)], ["call", "call"], place];
    return [
        table("Leaks", report.leaks, held),
        table("Failures", report.errors, [["times", "count", count], ["call", "call"], ["error", "name"], ["meaning", "explanation"], place]),
        table("Repairs", [...report.refusals, ...report.repairs], [["kernel", "kernel"], ["times", "count", count],
            ["asked", "requested", sizes], ["used", "used", sizes], ["repair", "strategy", (name, row) => (row.unproven ? `${name}, unproven` : name)],
            ["verified", "verification", (known) => [known.state, known.advice].filter(Boolean).join(". ")], ["why", "reason"]]),
        table("Rules and settings that changed the run", report.changed_by, [["kind", "type"], ["what", "text"]]),
        table("Kernels", report.kernels, [["kernel", "name"], ["launches", "launches", count], ["repaired", "repaired", count],
            ["refused", "refused", count], ["device time", "device_seconds", duration]]),
        table("Programs", report.programs, [["first kernel", "kernel"], ["builds", "builds", count], ["cached", "cached", count],
            ["building", "build_seconds", duration], ["folding", "fold_seconds", duration], ["repairing", "repair_seconds", duration],
            ["not cached, since", "why_not_cached"], ["where", "place"]]),
        report.build_cache_advice ? html("p", {}, report.build_cache_advice) : null,
        table("Processes", report.processes.length > 1 ? report.processes : [], [["program", "program"], ["pid", "pid"], ["host", "host"],
            ["state", "ending"], ["launches", "launches", count], ["held", "bytes", bytes], ["peak", "peak_bytes", bytes]]),
        table("Suppressed", report.suppressed, [...held, ["by", "suppressed_by"]]),
    ];
}

const BYTES = { field: "bytes", format: bytes, base: 2 };
const OBJECTS = { field: "count", format: count };
const holdsBytes = report.leaks.some((leak) => leak.bytes > 0);
build(document.querySelector("main"), {}, [
    opening(),
    findings(),
    growthBySite(),
    section("Memory over time", chooser({
        "GPU bytes": BYTES,
        "GPU objects": { field: "objects", format: count, base: 10 },
        "Process memory": { ...BYTES, field: "resident_bytes" },
    }, chart)),
    report.leaks.length ? section("Who holds it", chooser(holdsBytes ? { Bytes: BYTES, Objects: OBJECTS } : { Objects: OBJECTS }, flameGraph)) : null,
    tables(),
]);
